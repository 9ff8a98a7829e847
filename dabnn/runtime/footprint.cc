#include "footprint.h"

#include "conv_layout.h"
#include "memory_budget.h"
#include "schedule.h"

namespace dabnn {
namespace {

// An epilogue's lists, as the schedule and the step each hold them.
constexpr std::uint64_t kBytesPerChannel = 96;

// No product here overflows: each is a tensor's or a filter bank's size times a tile's.
std::uint64_t conv_bytes(const Conv& conv, const Shape& input, const kernels::Registry& registry) {
  const ConvLayout layout(conv, input, channel_count(input), registry);
  const std::uint64_t blocks = layout.blocks_per_group() + (conv.weight_offset.empty() ? 0 : 1);
  const std::uint64_t lanes = blocks * layout.groups * layout.kernel->tile_channels;
  const std::uint64_t taps = layout.window.taps();
  const std::uint64_t tap_bytes =
      layout.depthwise ? sizeof(float) : round_up(layout.pixel_bytes, layout.step_bytes);
  const std::uint64_t width = layout.out_width;
  constexpr std::uint64_t kBandPixels = 32 * 1024;
  const std::uint64_t positions =
      std::min<std::uint64_t>(layout.out_pixels(), 2 * width + kBandPixels);
  std::uint64_t bytes = lanes * (taps * tap_bytes + kBytesPerChannel) + 32 * taps + 8 * positions;
  if (!conv.binarizer) return bytes;
  const auto borders = [](const Extent& e, std::uint64_t outputs) {
    return e.has_padding() ? std::min(outputs, 2 * static_cast<std::uint64_t>(e.size) + 1) : 1;
  };
  bytes +=
      4 * lanes * borders(layout.window.y, layout.out_height) * borders(layout.window.x, width);
  return bytes + 4 * std::uint64_t{layout.out_pixels()} + 16 * (layout.out_height + width) +
         32 * std::uint64_t{channel_count(input)};
}

std::uint64_t table_bytes(const Graph& graph, const Node& node, const kernels::Registry& registry) {
  const Shape& output = graph.shape(node.output);
  if (const auto* conv = node.as<Conv>())
    return conv_bytes(*conv, graph.shape(node.inputs[0]), registry);
  const std::uint64_t channels = channel_count(output);
  if (node.as<Pool>() != nullptr) return 24 * (output[1] + output[2]) + kBytesPerChannel * channels;
  if (const auto* resample = node.as<Resample>())
    return 8 * std::uint64_t{resample->indices.size()};
  return is_elementwise(node.op) && channels <= kMostChainChannels ? 16 * channels : 0;
}

}  // namespace

Status check_footprint(const Graph& graph, const kernels::Registry& registry,
                       const Limits& limits) {
  // Each operand may become a layer that packs or copies it, and that repeats a name.
  std::uint64_t longest_name = 0;
  const auto measure = [&](const auto& items) {
    for (const auto& item : items)
      longest_name = std::max<std::uint64_t>(longest_name, item.name.size());
  };
  measure(graph.nodes);
  measure(graph.names);
  measure(graph.inputs);
  const std::uint64_t layer_bytes = 2 * sizeof(Layer) + 4 * longest_name;

  MemoryBudget budget(limits);
  DABNN_RETURN_IF_ERROR(budget.take(layer_bytes * graph.outputs.size()));
  for (const Tensor& tensor : graph.tensors)
    DABNN_RETURN_IF_ERROR(budget.take(std::uint64_t{sizeof(float)} * tensor.constant.size()));
  for (const Node& node : graph.nodes) {
    DABNN_RETURN_IF_ERROR(budget.take(layer_bytes * (1 + node.inputs.size())));
    DABNN_RETURN_IF_ERROR(budget.take(table_bytes(graph, node, registry)));
  }
  return {};
}

}  // namespace dabnn
