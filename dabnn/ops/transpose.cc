// Transpose has a kernel for the first thing that most networks do: making channels of an image's
// few planes.
#include "errors.h"
#include "reference.h"

namespace dabnn {
namespace {

class TransposeOperator final : public ReferenceOperator {
 public:
  TransposeOperator(const Transpose& op, const Node& node, const kernels::Registry& registry)
      : ReferenceOperator(node),
        moves_channels_last_(op.order == Shape{0, 2, 3, 1}),
        set_(registry.with(&kernels::KernelSet::interleave)) {}

  Result<StepPointer> plan(const LayerTensors& tensors) const override {
    constexpr std::int64_t kMostPlanes = 4;
    const Shape& shape = tensors.inputs[0].shape;
    if (!moves_channels_last_ || shape[1] > kMostPlanes) return ReferenceOperator::plan(tensors);
    const std::size_t count = element_count(shape);
    const std::size_t channels = shape[1];
    const std::size_t plane = inner_count(shape, 1);
    const View input = tensors.inputs[0].view;
    const View output = tensors.outputs[0].view;
    return make_step(text("interleave_", set_.name), [=, &set = set_](const Context& context) {
      for (std::size_t first = 0; first < count; first += plane * channels) {
        context.parallel_ranges(plane, plane * channels / 4, [&](Range pixels, std::uint8_t*) {
          set.interleave({context.data<float>(input) + first + pixels.begin, plane, channels,
                          pixels.size(),
                          context.data<float>(output) + first + pixels.begin * channels});
        });
      }
      return Status();
    });
  }

 private:
  bool moves_channels_last_;
  const kernels::KernelSet& set_;
};

}  // namespace

OperatorPointer make_operator(Transpose& op, const Node& node, const NodeSetting& setting) {
  return std::make_unique<TransposeOperator>(op, node, setting.registry);
}

}  // namespace dabnn
