#include "conv_layout.h"

#include <algorithm>
#include <cmath>

#include "bits.h"

namespace dabnn {

using kernels::Arithmetic;

ConvLayout::ConvLayout(const Conv& conv, const Shape& input, std::size_t input_stride,
                       const kernels::Registry& registry)
    : window(conv.window) {
  const std::size_t channels = channel_count(input);
  if (input.size() == 4) {
    images = input[0];
    height = input[1];
    width = input[2];
  } else {
    height = element_count(input) / channels;
  }
  out_height = window.y.outputs(static_cast<std::int64_t>(height));
  out_width = window.x.outputs(static_cast<std::int64_t>(width));

  // Weight offsets need a sum of each window's inputs, which lanes of their own don't share.
  depthwise = conv.groups > 1 && conv.groups == conv.outputs && conv.groups == input.back() &&
              (!conv.binarizer || conv.weight_offset.empty());
  groups = depthwise ? 1 : conv.groups;
  group_inputs = channels / groups;
  group_outputs = conv.outputs / groups;

  Arithmetic arithmetic = depthwise ? Arithmetic::kDepthwise : Arithmetic::kFloat;
  source_stride = input_stride;
  pixel_bytes = sizeof(float) * group_inputs;
  if (conv.binarizer) {
    format = InputFormat::kBits;
    arithmetic = depthwise ? Arithmetic::kBinaryDepthwise : Arithmetic::kBinary;
    pixel_bytes = bytes_for_bits(group_inputs);
    const auto is_whole = [](float x) {
      return std::abs(x) <= kernels::kMaxWholeLevel && x == std::trunc(x);
    };
    whole_sums = std::ranges::all_of(conv.binarizer->offset, is_whole) &&
                 std::ranges::all_of(conv.binarizer->padding, is_whole);
  } else if (conv.quantizer) {
    // A depthwise layer has nothing for a dot product to sum, so its bytes are staged as floats,
    // in which its small whole sums are just as exact.
    format = InputFormat::kBytes;
    if (!depthwise) {
      arithmetic = Arithmetic::kInt8;
      pixel_bytes = group_inputs;
    }
  } else {
    source_stride *= sizeof(float);
  }
  const std::size_t most_words = window.taps() * divide_up<std::size_t>(pixel_bytes, 8);
  kernel = &registry.conv(arithmetic, group_outputs, most_words, whole_sums);

  const bool lanes_overrun = depthwise && group_inputs % kernel->tile_channels != 0;
  staged = window.has_padding() || lanes_overrun || (format == InputFormat::kBytes && depthwise) ||
           (format == InputFormat::kBits && groups > 1);
  if (depthwise) return;

  step_bytes =
      is(Arithmetic::kBinary) ? 8 : (is(Arithmetic::kInt8) ? kernel->depth : sizeof(float));
  segment_steps = divide_up(pixel_bytes, step_bytes);
  const std::size_t row_steps = divide_up(window.x.size * pixel_bytes, step_bytes);
  if (window.x.dilation == 1 && (staged || source_stride == pixel_bytes) &&
      row_steps < window.x.size * segment_steps) {
    segment_taps = window.x.size;
    segment_steps = row_steps;
  }
}

}  // namespace dabnn
