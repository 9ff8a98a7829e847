#include "analysis/two_levels.h"
#include "passes/passes.h"

namespace dabnn::converter {

void pack_weights(Graph& graph) {
  // Any two numbers have two levels, and would take more room as bits with a scale and an offset.
  constexpr std::size_t kLeastWeights = 3;
  for (Node& node : graph.nodes) {
    auto* conv = node.as<Conv>();
    if (conv == nullptr || conv->float_weights.size() < kLeastWeights * conv->outputs) continue;
    const Multiplied input = node.checks_integers ? Multiplied::kIntegers : Multiplied::kFloats;
    if (auto weights = find_two_levels(*conv, input)) std::move(*weights).move_into(*conv);
  }
}

}  // namespace dabnn::converter
