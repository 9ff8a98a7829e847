#pragma once

#include <vector>

#include "convolver.h"
#include "dense_work.h"

namespace dabnn {

// DenseWork over a convolution's own packed filters, so that a model holds no second copy of them.
class DenseCut final : public DenseWork {
 public:
  // `convolver` and `inputs` outlive this.
  DenseCut(const Conv& conv, const Convolver& convolver, const std::vector<View>& inputs,
           const kernels::Registry& registry);

  const char* obstacle() const override { return obstacle_; }
  DenseShape shape() const override { return shape_; }
  void read_filter(std::size_t index, std::uint8_t* bytes) const override;
  std::vector<std::int32_t> constants() const override;
  void read_inputs(const Context& context, std::uint8_t* rows, std::size_t stride) const override;
  void finish(const Context& context, const std::int32_t* sums, std::size_t stride,
              const std::vector<std::int32_t>& constants) const override;

 private:
  const Convolver& convolver_;
  const std::vector<View>& inputs_;
  const char* obstacle_;
  DenseShape shape_;  // with two planes of input, the second's rows follow the first's
  std::uint8_t flip_;
  decltype(kernels::KernelSet::finish) finish_;
  // Each channel holds this beside what is multiplied: its levels' middle, or minus its zero point.
  std::vector<float> offsets_;
};

}  // namespace dabnn
