#include "packing_plan.h"

#include "bits.h"

namespace dabnn {

PackingPlan::PackingPlan(const Graph& graph, const Links& links, std::vector<Value>& values)
    : packings_(graph.tensors.size()),
      float_uses_(graph.tensors.size()),
      packed_inputs_(graph.nodes.size()) {
  for (const Port& port : graph.outputs) ++float_uses_[port.tensor];
  // Backwards, so that all uses of a node's output are known when it is reached.
  for (std::size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    const auto read_as = [&](auto how) {
      packed_inputs_[i].push_back(request(node.inputs[0], std::move(how), values));
    };
    const auto* conv = node.as<Conv>();
    const auto* pool = node.as<Pool>();
    const std::vector<Packing>& wanted = packings_[node.output];
    if (conv != nullptr && conv->binarizer) {
      const Binarizer& b = *conv->binarizer;
      read_as(Thresholds{b.threshold, b.inverted});
      if (!b.upper_threshold.empty()) read_as(Thresholds{b.upper_threshold, b.inverted});
    } else if (conv != nullptr && conv->quantizer) {
      read_as(*conv->quantizer);
    } else if (pool != nullptr && pool->kind == PoolKind::kMax && !needs_floats(node.output) &&
               wanted.size() == 1 && std::holds_alternative<Thresholds>(wanted[0].how) &&
               links.only_reader(node.inputs[0]) == i) {
      const std::vector<float>& threshold = std::get<Thresholds>(wanted[0].how).threshold;
      read_as(Thresholds{threshold, std::vector<std::uint8_t>(threshold.size())});
    } else {
      for (const TensorId id : node.inputs) ++float_uses_[id];
    }
  }
}

ValueId PackingPlan::request(TensorId id, std::variant<Thresholds, Quantizer> how,
                             std::vector<Value>& values) {
  for (const Packing& packing : packings_[id]) {
    if (packing.how == how) return packing.value;
  }
  const Value floats = values[id];
  const bool bits = std::holds_alternative<Thresholds>(how);
  values.push_back({floats.pixels, bits ? bytes_for_bits(floats.width) : floats.width, true});
  packings_[id].push_back({std::move(how), static_cast<ValueId>(values.size() - 1)});
  return packings_[id].back().value;
}

}  // namespace dabnn
