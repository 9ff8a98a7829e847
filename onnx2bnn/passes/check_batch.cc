// Follows the sample's index through the graph. In a tensor's flat order, it is the digit
// (position / stride) % 2, so a reshape keeps its stride, whichever axes it merges.
#include <algorithm>

#include "passes/passes.h"
#include "refusal.h"

namespace dabnn::converter {
namespace {

constexpr std::size_t kBatch = 2;
constexpr std::size_t kNoSamples = 0;
constexpr std::size_t kMixed = SIZE_MAX;

// Returns where input `index`'s `axis` goes, or nothing if the node works along it.
std::optional<std::size_t> follow_axis(const Graph& graph, const Node& node, std::size_t index,
                                       std::size_t axis) {
  const Shape& in = graph.shape(node.inputs[index]);
  const std::size_t rank = graph.shape(node.output).size();
  const auto unless = [axis](bool works_along) {
    return works_along ? std::nullopt : std::optional(axis);
  };
  return std::visit(
      [&]<class T>(const T& op) -> std::optional<std::size_t> {
        if constexpr (std::is_same_v<T, Conv>) {
          return unless(op.window == Window{} ? axis == rank - 1 : axis != 0);
        } else if constexpr (std::is_same_v<T, Pool>) {
          return unless(axis == 1 || axis == 2);
        } else if constexpr (std::is_same_v<T, MatMul>) {
          return unless(axis == rank - 1 - index);
        } else if constexpr (std::is_same_v<T, Transpose>) {
          return std::ranges::find(op.order, axis) - op.order.begin();
        } else if constexpr (std::is_same_v<T, Slice>) {
          return unless(op.size[axis] != in[axis] || op.step[axis] != 1);
        } else if constexpr (std::is_same_v<T, Pad>) {
          return unless(op.before[axis] + op.after[axis] != 0);
        } else if constexpr (std::is_same_v<T, Gather>) {
          const std::size_t along = op.axis;
          if (index == 1) return along + axis;
          return axis > along ? axis + rank - in.size() : unless(axis == along);
        } else if constexpr (requires { op.axis; }) {
          return unless(axis == static_cast<std::size_t>(op.axis));
        } else {
          return axis + rank - in.size();  // element-wise
        }
      },
      node.op);
}

std::size_t follow(const Graph& graph, const Node& node, std::size_t index, std::size_t stride) {
  if (node.as<Reshape>() != nullptr) return stride;
  const Shape& in = graph.shape(node.inputs[index]);
  for (std::size_t axis = 0; axis < in.size(); ++axis) {
    const std::size_t inner = inner_count(in, axis);
    if (stride % inner != 0 || in[axis] % (stride / inner * kBatch) != 0) continue;
    const auto kept = follow_axis(graph, node, index, axis);
    return kept ? stride / inner * inner_count(graph.shape(node.output), *kept) : kMixed;
  }
  return kMixed;
}

}  // namespace

void check_batch(const Graph& graph, const std::vector<bool>& is_batched) {
  constexpr const char* kAdvice = "; fix the batch size with --input-shape";
  std::vector<std::size_t> strides(graph.tensors.size(), kNoSamples);
  const auto outermost = [&](TensorId id) { return element_count(graph.shape(id)) / kBatch; };
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    if (is_batched[i]) strides[graph.inputs[i].tensor] = outermost(graph.inputs[i].tensor);
  }
  for (const Node& node : graph.nodes) {
    std::size_t& result = strides[node.output];
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (strides[node.inputs[i]] == kNoSamples) continue;
      const std::size_t stride = follow(graph, node, i, strides[node.inputs[i]]);
      require(stride != kMixed && (result == kNoSamples || result == stride), "node ",
              in_quotes(node.name), " mixes the samples of a dynamic batch", kAdvice);
      result = stride;
    }
  }
  for (const Port& port : graph.outputs) {
    const std::size_t stride = strides[port.tensor];
    require(stride == kNoSamples || stride == outermost(port.tensor), "output ",
            in_quotes(port.name), " doesn't have the dynamic batch as its first axis", kAdvice);
  }
}

}  // namespace dabnn::converter
