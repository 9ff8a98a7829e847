#include <cmath>

#include "passes/passes.h"
#include "scalar_math.h"

namespace dabnn::converter {
namespace {

// Tries to merge `node`, which reads the convolution's output `x`.
bool fold(const Graph& graph, const Node& node, TensorId x, Conv& conv) {
  const auto* combine = node.as<Combine>();
  if (combine == nullptr || graph.shape(node.output) != graph.shape(x)) return false;
  const bool reversed = node.inputs[0] != x;
  const auto constant = per_channel(graph.tensors[node.inputs[reversed ? 0 : 1]], conv.outputs);
  const CombineKind kind = combine->kind;
  const bool scales = kind == CombineKind::kMul || (kind == CombineKind::kDiv && !reversed);
  if (!constant || (!scales && kind != CombineKind::kAdd && kind != CombineKind::kSub))
    return false;

  std::vector<float> scale = conv.scale;
  std::vector<float> bias = conv.bias;
  for (std::size_t c = 0; c < scale.size(); ++c) {
    const float k = (*constant)[c];
    if (scales) scale[c] = compute(*combine, scale[c], k);
    if (kind == CombineKind::kSub && reversed) scale[c] = -scale[c];
    bias[c] = reversed ? compute(*combine, k, bias[c]) : compute(*combine, bias[c], k);
    if (!std::isfinite(scale[c]) || !std::isfinite(bias[c])) return false;
  }
  conv.scale = std::move(scale);
  conv.bias = std::move(bias);
  return true;
}

}  // namespace

void fold_scales(Graph& graph) {
  const Links links(graph);
  for (Node& node : graph.nodes) {
    auto* conv = node.as<Conv>();
    while (conv != nullptr && links.only_reader(node.output) != Links::kNone) {
      Node& next = graph.nodes[links.only_reader(node.output)];
      if (node.checks_integers || next.checks_integers || !fold(graph, next, node.output, *conv))
        break;
      // The merged node is left computing a tensor that nothing reads.
      std::swap(node.output, next.output);
      next.inputs.clear();
    }
  }
}

}  // namespace dabnn::converter
