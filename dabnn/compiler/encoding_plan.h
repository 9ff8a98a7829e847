// Makes each node's operator, and so learns which tensors are needed as bits or as bytes, and which
// still as floats. An operator chooses its kernel by cost, and the kernel says what it reads.
// Operators that want a tensor in the same coding share one value.
#pragma once

#include <vector>

#include "network.h"

namespace dabnn {

struct EncodingPlan {
  struct NodePlan {
    OperatorPointer op;
    std::vector<ValueId> inputs;
  };
  struct TensorPlan {
    bool needs_floats = false;
    std::vector<ValueId> coded;
  };

  std::vector<NodePlan> nodes;
  std::vector<TensorPlan> tensors;
};

// Fills in the network's values, and takes each operator's memory from its budget.
Result<EncodingPlan> plan_encodings(Network& network, const Links& links,
                                    const kernels::Registry& registry);

}  // namespace dabnn
