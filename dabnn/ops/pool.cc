#include "errors.h"
#include "pooler.h"
#include "steps.h"

namespace dabnn {
namespace {

class PoolStep final : public Step {
 public:
  PoolStep(Pooler pooler, Shape shape, View input)
      : pooler_(std::move(pooler)), shape_(std::move(shape)), input_(input) {}

  void run(const Context& context) const override {
    const kernels::Epilogue epilogue = pooler_.tail().bind(context);
    const std::size_t images = shape_[0];
    const std::size_t row_floats = shape_[2] * input_.stride;
    const auto pool_rows = [&](Range rows, std::uint8_t* scratch) {
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        const float* image =
            context.data<float>(input_) + row / pooler_.out_height() * shape_[1] * row_floats;
        pooler_.pool_row(
            row % pooler_.out_height(), [&](std::size_t y) { return image + y * row_floats; },
            input_.stride, epilogue.from(row * pooler_.out_width(), 0), scratch);
      }
    };
    context.parallel_ranges(images * pooler_.out_height(), images * pooler_.work(), pool_rows);
  }

  std::string kernel() const override { return text("pool_", pooler_.kernel_set()); }
  std::uint64_t scratch_bytes() const override { return pooler_.scratch_bytes(); }

 private:
  Pooler pooler_;
  Shape shape_;
  View input_;
};

}  // namespace

StepPointer make_pool(const Pool& pool, const Shape& shape, View input, Tail tail,
                      const kernels::Registry& registry) {
  return std::make_unique<PoolStep>(Pooler(pool, shape, std::move(tail), registry), shape, input);
}

}  // namespace dabnn
