// Runs a node by its plain loop in common/reference. Operators that have a faster way for some
// shapes derive from this, and leave it the others.
#pragma once

#include "operator_registry.h"

namespace dabnn {

class ReferenceOperator : public Operator {
 public:
  explicit ReferenceOperator(const Node& node, Placement placement = Placement::kDense)
      : op_(node.op), placement_(placement) {}

  Placement placement() const override { return placement_; }
  std::uint64_t packed_bytes() const override { return 0; }
  std::uint64_t table_bytes(const LayerTensors& /*tensors*/) const override { return 0; }
  Result<StepPointer> plan(const LayerTensors& tensors) const override;

 private:
  const Op& op_;
  Placement placement_;
};

}  // namespace dabnn
