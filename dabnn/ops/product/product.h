// Convolutions, dense layers and matrix products are one operation to the runtime: a product of
// windows of input with filters. `Product` says what is multiplied and by which kernel, and knows
// no size of image. `Geometry` is one such size.
#pragma once

#include "operator.h"

namespace dabnn {

struct Geometry {
  // The rows of a dense layer's input are a column of pixels.
  static Geometry of(const Window& window, const Shape& input);

  std::size_t out_pixels() const { return out_height * out_width; }

  std::size_t images = 1;
  std::size_t height = 1;
  std::size_t width = 1;
  std::size_t out_height = 1;
  std::size_t out_width = 1;
};

struct Product {
  // Whether a binarizer's levels and padding are whole numbers that every kernel can take.
  static bool has_whole_levels(const Binarizer& binarizer);

  // Sets `kernel` and the members after it by what costs least for that many pixels, and may change
  // the sign of `input`'s bytes. The choice is right for any number of pixels, if not always
  // fastest.
  void choose_kernel(std::size_t pixels, const kernels::Registry& registry);

  // The kernel's elements. They differ from the layer's own where it runs on floats.
  Element kernel_input() const { return kernel->operation().input; }
  Element kernel_weights() const { return kernel->operation().weights; }
  // The bytes of one group's pixel, and of one tap of a filter, as the kernel takes them.
  std::size_t pixel_bytes() const { return bytes_of(kernel_input(), group_inputs); }
  std::size_t tap_bytes() const { return bytes_of(kernel_weights(), filter.channels); }
  std::size_t blocks_per_group() const { return divide_up(group_filters, tile.filters); }
  kernels::ProductShape shape_for(std::size_t pixels) const {
    return {filter, group_filters, pixels, whole_levels};
  }
  // Whether every sum is a whole number that a float holds.
  bool has_whole_sums() const;

  Window window;
  Encoding input;
  std::int32_t zero_point = 0;  // of an input of bytes, as int8
  bool whole_levels = false;    // of an input of bits
  // Weights of bits or bytes may have an offset for each filter. It multiplies each window's sum,
  // which comes from one more block, whose first filter is all ones.
  bool has_offsets = false;
  // A depthwise layer counts as one group, in which each filter reads a channel of its own.
  bool depthwise = false;
  std::size_t groups = 1;
  std::size_t group_inputs = 1;
  std::size_t group_filters = 1;

  const kernels::ProductKernel* kernel = nullptr;
  kernels::TileSize tile;
  kernels::FilterShape filter;
  std::uint64_t block_bytes = 0;
};

}  // namespace dabnn
