#pragma once

#include <variant>
#include <vector>

#include "schedule.h"

namespace dabnn {

// Which tensors are needed as bits or as bytes, and which still as floats. Convolutions that pack
// a tensor alike share the result, and packing moves ahead of a max-pooling where it can.
class PackingPlan {
 public:
  struct Packing {
    std::variant<Thresholds, Quantizer> how;
    ValueId value;
  };

  // Adds the packed values to `values`, which holds the graph's tensors.
  PackingPlan(const Graph& graph, const Links& links, std::vector<Value>& values);

  const std::vector<Packing>& packings(TensorId id) const { return packings_[id]; }
  bool needs_floats(TensorId id) const { return float_uses_[id] > 0; }
  // What a node reads in place of its input. Empty if it reads floats.
  const std::vector<ValueId>& packed_inputs(std::size_t node) const { return packed_inputs_[node]; }

 private:
  ValueId request(TensorId id, std::variant<Thresholds, Quantizer> how, std::vector<Value>& values);

  std::vector<std::vector<Packing>> packings_;
  std::vector<std::size_t> float_uses_;
  std::vector<std::vector<ValueId>> packed_inputs_;
};

}  // namespace dabnn
