#include "product/product.h"

#include <cmath>

namespace dabnn {

Geometry Geometry::of(const Window& window, const Shape& input) {
  Geometry geometry;
  if (input.size() == 4) {
    geometry.images = input[0];
    geometry.height = input[1];
    geometry.width = input[2];
  } else {
    geometry.height = element_count(input) / channel_count(input);
  }
  geometry.out_height = window.y.outputs(static_cast<std::int64_t>(geometry.height));
  geometry.out_width = window.x.outputs(static_cast<std::int64_t>(geometry.width));
  return geometry;
}

bool Product::has_whole_levels(const Binarizer& binarizer) {
  const auto is_whole = [](float x) {
    return std::abs(x) <= kernels::kMaxWholeLevel && x == std::trunc(x);
  };
  return std::ranges::all_of(binarizer.offset, is_whole) &&
         std::ranges::all_of(binarizer.padding, is_whole);
}

bool Product::has_whole_sums() const {
  constexpr std::size_t kMostProducts = 1 << 20;
  return whole_levels && !has_offsets && filter.taps() * group_inputs < kMostProducts;
}

void Product::choose_kernel(std::size_t pixels, const kernels::Registry& registry) {
  using enum Element;
  const auto axis = [](const Extent& e) {
    return kernels::FilterShape::Axis{static_cast<std::size_t>(e.size),
                                      static_cast<std::size_t>(e.stride),
                                      static_cast<std::size_t>(e.dilation)};
  };
  filter = {depthwise ? 1 : group_inputs, axis(window.y), axis(window.x)};
  const kernels::ProductShape shape = shape_for(pixels);
  if (input.element == kBit) {
    kernel = &registry.cheapest({{kBit, kBit, depthwise}}, shape);
  } else if (input.is_float() || depthwise) {
    // A depthwise layer has nothing for a dot product to sum, so its bytes are widened to floats,
    // in which its small whole sums are just as exact. Offsets then go into the weights themselves.
    kernel = &registry.cheapest({{kFloat, kFloat, depthwise}}, shape);
    has_offsets = false;
  } else {
    kernel = &registry.cheapest({{kInt8, kInt8}, {kUInt8, kInt8}}, shape);
    input.element = kernel_input();
  }
  tile = kernel->tile();
  block_bytes = kernel->block_bytes(filter);
}

}  // namespace dabnn
