// Gather checks its indices before it picks. An unknown token must not get a plausible answer.
#include <span>

#include "errors.h"
#include "reference.h"

namespace dabnn {
namespace {

Status check_indices(std::span<const float> indices, std::int64_t size) {
  const auto is_inside = [size = static_cast<double>(size)](double index) {
    return index >= -size && index < size;
  };
  const auto outside = std::ranges::find_if_not(indices, is_inside);
  if (outside == indices.end()) return {};
  return invalid_argument("index ", whole_to_string(*outside), " is out of range for an axis of ",
                          size, " (it is number ", outside - indices.begin(), " of the indices)");
}

class GatherOperator final : public ReferenceOperator {
 public:
  GatherOperator(const Gather& op, const Node& node) : ReferenceOperator(node), axis_(op.axis) {}

  Result<StepPointer> plan(const LayerTensors& tensors) const override {
    DABNN_ASSIGN_OR_RETURN(StepPointer pick, ReferenceOperator::plan(tensors));
    std::string kernel = pick->kernel();
    const std::uint64_t scratch_bytes = pick->scratch_bytes();
    const View indices = tensors.inputs[1].view;
    const std::size_t count = element_count(tensors.inputs[1].shape);
    const std::int64_t size = tensors.inputs[0].shape[axis_];
    auto run = [=, pick = std::move(pick)](const Context& context) {
      DABNN_RETURN_IF_ERROR(check_indices({context.data<float>(indices), count}, size));
      return pick->run(context);
    };
    return make_step(std::move(kernel), std::move(run), scratch_bytes);
  }

 private:
  std::size_t axis_;
};

}  // namespace

OperatorPointer make_operator(Gather& op, const Node& node, const NodeSetting& /*setting*/) {
  return std::make_unique<GatherOperator>(op, node);
}

}  // namespace dabnn
