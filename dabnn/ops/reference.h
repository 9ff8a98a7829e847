// Runs a node by its plain loop in common/reference. Operators that have a faster way for some
// shapes derive from this, and leave it the others.
#pragma once

#include "operator_registry.h"

namespace dabnn {

class ReferenceOperator : public PlainOperator {
 public:
  explicit ReferenceOperator(const Node& node, Placement placement = Placement::kDense)
      : op_(node.op), placement_(placement) {}

  Placement placement() const override { return placement_; }
  bool works_by_rows() const override { return is_elementwise(op_); }
  Result<StepPointer> plan(const LayerTensors& tensors) const override;

 private:
  const Op& op_;
  Placement placement_;
};

}  // namespace dabnn
