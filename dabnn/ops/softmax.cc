// Softmax and its logarithm. Along the last axis they are a few row kernels in turn, on as many
// rows as stay in the L1 cache.
#include <cmath>

#include "errors.h"
#include "reference.h"

namespace dabnn {
namespace {

constexpr std::size_t kMostSoftmaxRows = 64;

void softmax_rows(const kernels::RowKernels& kernels, bool logarithm, const float* input,
                  const kernels::RowsOut& out) {
  using enum kernels::Arithmetic;
  std::array<float, kMostSoftmaxRows> most;
  std::array<float, kMostSoftmaxRows> sums;
  const auto with_column = [&](auto arithmetic, const float* rows, const float* column) {
    kernels.combine({arithmetic, {rows, out.stride}, {column, 1, true}, out});
  };
  kernels.reduce_rows(
      {kernels::Reduction::kMax, input, out.stride, out.rows, out.channels, most.data()});
  with_column(kSubtract, input, most.data());
  kernels.map({kernels::Function::kExp, 0, 0, {out.data, out.stride}, out});
  kernels.reduce_rows(
      {kernels::Reduction::kSum, out.data, out.stride, out.rows, out.channels, sums.data()});
  for (std::size_t r = 0; r < out.rows; ++r) sums[r] = logarithm ? std::log(sums[r]) : 1 / sums[r];
  if (logarithm) with_column(kSubtract, input, most.data());
  with_column(logarithm ? kSubtract : kMultiply, out.data, sums.data());
}

class SoftmaxOperator final : public ReferenceOperator {
 public:
  SoftmaxOperator(const Softmax& op, const Node& node, const NodeSetting& setting)
      : ReferenceOperator(node),
        op_(op),
        is_last_axis_(op.axis + 1 == std::ssize(setting.output)),
        set_(setting.registry.with(&kernels::KernelSet::rows)) {}

  bool works_by_rows() const override { return is_last_axis_; }

  Result<StepPointer> plan(const LayerTensors& tensors) const override {
    const Shape& shape = tensors.inputs[0].shape;
    if (inner_count(shape, op_.axis) > 1) return ReferenceOperator::plan(tensors);
    constexpr std::size_t kFloatsAtOnce = 2048;
    const std::size_t channels = shape[op_.axis];
    const std::size_t rows = outer_count(shape, op_.axis);
    const std::size_t at_once =
        std::clamp<std::size_t>(kFloatsAtOnce / channels, 1, kMostSoftmaxRows);
    const View input = tensors.inputs[0].view;
    const View output = tensors.outputs[0].view;
    return make_step(text("softmax_", set_.name), [=, this](const Context& context) {
      context.parallel_ranges(
          rows, 3 * std::uint64_t{rows} * channels, [&](Range part, std::uint8_t*) {
            for (std::size_t row = part.begin; row < part.end; row += at_once) {
              softmax_rows(*set_.rows, op_.logarithm, context.data<float>(input) + row * channels,
                           {context.data<float>(output) + row * channels, channels,
                            std::min(at_once, part.end - row), channels});
            }
          });
      return Status();
    });
  }

 private:
  Softmax op_;
  bool is_last_axis_;
  const kernels::KernelSet& set_;
};

}  // namespace

OperatorPointer make_operator(Softmax& op, const Node& node, const NodeSetting& setting) {
  return std::make_unique<SoftmaxOperator>(op, node, setting);
}

}  // namespace dabnn
