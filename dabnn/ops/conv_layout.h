// The decisions about one convolution that its packed weights and its input must agree on.
#pragma once

#include "operators.h"
#include "registry.h"

namespace dabnn {

enum class InputFormat : std::uint8_t { kFloats, kBytes, kBits };

struct ConvLayout {
  // `input_stride` is the input's View::stride.
  ConvLayout(const Conv& conv, const Shape& input, std::size_t input_stride,
             const kernels::Registry& registry);

  bool is(kernels::Arithmetic arithmetic) const { return kernel->arithmetic == arithmetic; }
  std::size_t out_pixels() const { return out_height * out_width; }
  std::size_t blocks_per_group() const {
    return divide_up<std::size_t>(group_outputs, kernel->tile_channels);
  }
  std::size_t segments() const { return window.taps() / segment_taps; }
  std::size_t steps() const { return segments() * segment_steps; }

  Window window;
  // A dense layer's rows are a column of pixels.
  std::size_t images = 1;
  std::size_t height = 1;
  std::size_t width = 1;
  std::size_t out_height = 1;
  std::size_t out_width = 1;
  // A depthwise layer counts as one group, in which each lane reads a channel of its own.
  bool depthwise = false;
  std::size_t groups = 1;
  std::size_t group_inputs = 0;
  std::size_t group_outputs = 0;

  const kernels::ConvKernel* kernel = nullptr;
  InputFormat format = InputFormat::kFloats;
  bool whole_sums = false;  // it is binary, and its levels and padding are small whole numbers
  std::size_t source_stride = 0;  // bytes from pixel to pixel in the input
  std::size_t pixel_bytes = 0;    // of one group, as the kernel reads it
  bool staged = false;            // rows are first copied, to pad them or to pick out a group

  // A filter is cut into segments, each padded to whole steps. A segment is one tap, or a whole row
  // of taps where that wastes less: three taps of 16 channels fit one binary step.
  std::size_t step_bytes = 0;  // of one filter's weights
  std::size_t segment_taps = 1;
  std::size_t segment_steps = 1;
};

}  // namespace dabnn
