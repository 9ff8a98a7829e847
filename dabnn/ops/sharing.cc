// Reshape and Concat, which mostly move nothing: the memory plan lets their operands share memory.
#include "operator_registry.h"

namespace dabnn {

OperatorPointer make_operator(Reshape& /*op*/, const Node& node, const NodeSetting& /*setting*/) {
  return make_reference(node, Placement::kSameMemory);
}

OperatorPointer make_operator(Concat& op, const Node& node, const NodeSetting& setting) {
  const bool joins_channels = op.axis + 1 == std::ssize(setting.output);
  return make_reference(node, joins_channels ? Placement::kSideBySide : Placement::kDense);
}

}  // namespace dabnn
