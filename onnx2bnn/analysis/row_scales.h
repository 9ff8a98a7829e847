// XNOR-Net scales a binarized input by a number that is computed at run time, as in
// sign(x) * mean(|x|). Such an input has many levels. But if all the values that meet in one sum
// share their scale, the layer can multiply the signs, and the scale can be applied to its sums.
#pragma once

#include <optional>

#include "graph.h"

namespace dabnn::converter {

struct RowScaling {
  TensorId rows;
  TensorId scales;  // computed, with a last axis of size 1
};

// Returns the operands of `node` if it multiplies each row of a tensor by one number.
inline std::optional<RowScaling> as_row_scaling(const Graph& graph, const Node& node) {
  const auto* combine = node.as<Combine>();
  const Shape& shape = graph.shape(node.output);
  if (combine == nullptr || combine->kind != CombineKind::kMul || node.checks_integers ||
      channel_count(shape) == 1)
    return std::nullopt;
  for (const std::size_t side : {0, 1}) {
    const RowScaling scaling{node.inputs[side], node.inputs[1 - side]};
    const Tensor& scales = graph.tensors[scaling.scales];
    if (graph.shape(scaling.rows) == shape && !scales.is_constant() &&
        channel_count(scales.shape) == 1)
      return scaling;
  }
  return std::nullopt;
}

}  // namespace dabnn::converter
