// The steps that are one kernel or evaluator, with nothing to pack or tile.
#include "convolver.h"
#include "errors.h"
#include "evaluate.h"
#include "steps.h"

namespace dabnn {
namespace {

using kernels::KernelSet;

template <class Run>
class SimpleStep final : public Step {
 public:
  SimpleStep(std::string kernel, Run run, std::size_t scratch_bytes)
      : kernel_(std::move(kernel)), run_(std::move(run)), scratch_bytes_(scratch_bytes) {}

  void run(const Context& context) const override { run_(context); }
  std::string kernel() const override { return kernel_; }
  std::uint64_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  std::string kernel_;
  Run run_;
  std::size_t scratch_bytes_;
};

template <class Run>
StepPointer make_step(std::string kernel, Run run, std::size_t scratch_bytes = 0) {
  return std::make_unique<SimpleStep<Run>>(std::move(kernel), std::move(run), scratch_bytes);
}

// An image's few planes becoming channels: the first thing that most networks do.
bool interleaves(const Op& op, const Shape& shape) {
  const auto* transpose = std::get_if<Transpose>(&op);
  return transpose != nullptr && transpose->order == Shape{0, 2, 3, 1} && shape[1] <= 4;
}

StepPointer make_interleave(const Shape& shape, View input, View output,
                            const kernels::Registry& registry) {
  const KernelSet& set = registry.with(&KernelSet::interleave);
  const std::size_t channels = shape[1];
  const std::size_t plane = inner_count(shape, 1);
  return make_step(text("interleave_", set.name), [=, &set](const Context& context) {
    for (std::size_t first = 0; first < element_count(shape); first += plane * channels) {
      context.parallel_ranges(plane, plane * channels / 4, [&](Range pixels, std::uint8_t*) {
        set.interleave({context.data<float>(input) + first + pixels.begin, plane, channels,
                        pixels.size(),
                        context.data<float>(output) + first + pixels.begin * channels});
      });
    }
  });
}

}  // namespace

StepPointer make_chain(const Shape& shape, View input, Tail tail,
                       const kernels::Registry& registry) {
  const KernelSet& set = registry.with(&KernelSet::finish);
  const std::size_t channels = channel_count(shape);
  const std::size_t count = element_count(shape);
  return make_step(
      text("chain_", set.name), [=, &set, tail = std::move(tail)](const Context& context) {
        const kernels::Epilogue epilogue = tail.bind(context);
        context.parallel_ranges(count / channels, count / 4, [&](Range pixels, std::uint8_t*) {
          const kernels::Epilogue e = epilogue.from(pixels.begin, 0);
          set.finish({context.data<float>(input) + pixels.begin * input.stride, input.stride,
                      pixels.size(), channels},
                     e);
          tail.complete(e, pixels.size(), channels);
        });
      });
}

StepPointer make_quantize(const Quantizer& quantizer, const Shape& shape, View input, View output,
                          const kernels::Registry& registry) {
  const KernelSet& set = registry.with(&KernelSet::quantize);
  const std::uint8_t flip = quantized_flip(registry);
  const std::size_t count = element_count(shape);
  return make_step(text("quantize_", set.name), [=, &set](const Context& context) {
    context.parallel_ranges(count, count / 2, [&](Range part, std::uint8_t*) {
      set.quantize({context.data<float>(input) + part.begin, part.size(), quantizer.scale,
                    quantizer.zero_point, flip, context.data<std::uint8_t>(output) + part.begin});
    });
  });
}

StepPointer make_general(const Op& op, std::vector<Shape> shapes, std::vector<View> inputs,
                         Shape output_shape, View output, const kernels::Registry& registry) {
  if (interleaves(op, shapes[0])) return make_interleave(shapes[0], inputs[0], output, registry);
  if (const auto* product = std::get_if<MatMul>(&op); product != nullptr && product->bits) {
    return make_binary_matmul(*product->bits, shapes, std::move(inputs), output);
  }
  const std::size_t pointers_bytes = inputs.size() * sizeof(float*);
  auto run = [op, shapes = std::move(shapes), inputs = std::move(inputs),
              output_shape = std::move(output_shape), output](const Context& context) {
    context.parallel(1, [&](std::size_t, std::uint8_t* scratch) {
      const std::span pointers(reinterpret_cast<const float**>(scratch), inputs.size());
      for (std::size_t i = 0; i < inputs.size(); ++i) pointers[i] = context.data<float>(inputs[i]);
      evaluate<float>(op, {shapes, pointers, output_shape, context.data<float>(output)});
    });
  };
  return make_step("general", std::move(run), pointers_bytes);
}

}  // namespace dabnn
