// Shares a convolution out among threads.
#include <cstring>

#include "convolver.h"
#include "dense_cut.h"
#include "errors.h"
#include "pooler.h"
#include "steps.h"

namespace dabnn {
namespace {

class ConvStep : public Step {
 public:
  ConvStep(Convolver convolver, std::vector<View> inputs)
      : convolver_(std::move(convolver)), inputs_(std::move(inputs)) {}

  void run(const Context& context) const override {
    const ConvLayout& layout = convolver_.layout();
    const Convolver::Input input = find_input(context);
    const kernels::Epilogue epilogue = convolver_.tail().bind(context);
    const Split split = choose_split(context);
    const std::size_t parts = split.pixel_parts * split.block_parts;
    context.parallel(layout.images * parts, [&](std::size_t task, std::uint8_t* scratch) {
      const std::size_t image = task / parts;
      const Range blocks =
          part_of(convolver_.blocks(), split.block_parts, task % parts / split.pixel_parts);
      const Range pixels = part_of(layout.out_pixels(), split.pixel_parts, task % split.pixel_parts,
                                   layout.kernel->tile_pixels);
      convolver_.compute(input, image, pixels, blocks,
                         epilogue.from(image * layout.out_pixels() + pixels.begin, 0), scratch);
    });
  }

  std::string kernel() const override { return convolver_.layout().kernel->name; }
  std::uint64_t scratch_bytes() const override { return convolver_.scratch_bytes(); }

 protected:
  const Convolver& convolver() const { return convolver_; }
  const std::vector<View>& views() const { return inputs_; }

  // The planes of a three-level input differ only if it holds a zero. Mostly it doesn't.
  Convolver::Input find_input(const Context& context) const {
    Convolver::Input input{
        {context.data<std::uint8_t>(inputs_.front()), context.data<std::uint8_t>(inputs_.back())}};
    const ConvLayout& layout = convolver_.layout();
    const std::size_t bytes = layout.images * layout.height * layout.width * layout.source_stride;
    if (inputs_.size() == 2 && std::memcmp(input.planes[0], input.planes[1], bytes) != 0) {
      input.plane_count = 2;
    }
    return input;
  }

 private:
  struct Split {
    std::size_t pixel_parts;
    std::size_t block_parts;
  };

  // Threads that share pixels each fetch all weights, and threads that share blocks each feed all
  // pixels. So the side that is larger is cut first.
  Split choose_split(const Context& context) const {
    const ConvLayout& layout = convolver_.layout();
    const std::size_t tiles =
        divide_up<std::size_t>(layout.out_pixels(), layout.kernel->tile_pixels);
    const std::size_t blocks = convolver_.blocks();
    const std::size_t wanted = divide_up(
        context.task_count(convolver_.work() * layout.images, layout.images * tiles * blocks),
        layout.images);
    const std::size_t output_bytes =
        layout.out_pixels() * layout.groups * layout.group_outputs * sizeof(float);
    if (convolver_.weight_bytes() > output_bytes) {
      const std::size_t block_parts = std::min(blocks, wanted);
      return {std::min(tiles, wanted / block_parts), block_parts};
    }
    const std::size_t pixel_parts = std::min(tiles, wanted);
    return {pixel_parts, std::min(blocks, wanted / pixel_parts)};
  }

  Convolver convolver_;
  std::vector<View> inputs_;
};

class DenseStep final : public ConvStep {
 public:
  DenseStep(Convolver whole, std::vector<View> inputs, const Conv& conv,
            const kernels::Registry& registry)
      : ConvStep(std::move(whole), std::move(inputs)), cut_(conv, convolver(), views(), registry) {}

  const DenseWork* dense_work() const override { return &cut_; }

 private:
  DenseCut cut_;
};

// Keeps the last few rows of the convolution in a ring, and pools them from there.
class PooledConvStep final : public ConvStep {
 public:
  PooledConvStep(Convolver conv, std::vector<View> inputs, Pooler pooler, std::size_t ring_rows)
      : ConvStep(std::move(conv), std::move(inputs)),
        pooler_(std::move(pooler)),
        ring_rows_(ring_rows),
        channels_(convolver().layout().groups * convolver().layout().group_outputs),
        row_floats_(convolver().layout().out_width * channels_) {}

  void run(const Context& context) const override {
    const ConvLayout& layout = convolver().layout();
    const Convolver::Input input = find_input(context);
    const kernels::Epilogue conv_epilogue = convolver().tail().bind(context);
    const kernels::Epilogue pool_epilogue = pooler_.tail().bind(context);
    const auto pool_rows = [&](Range rows, std::uint8_t* scratch) {
      auto* const ring = reinterpret_cast<float*>(scratch);
      std::uint8_t* const conv_scratch = scratch + ring_bytes();
      kernels::Epilogue into_ring = conv_epilogue;
      into_ring.output_stride = channels_;
      Feeder::Staged staged;
      std::size_t made = 0;  // the rows before this one, counted over all images, are done with
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        const std::size_t image = row / pooler_.out_height();
        const auto row_at = [&](std::size_t y) {
          into_ring.output = ring + y % ring_rows_ * row_floats_;
          if (image * layout.out_height + y >= made) {
            convolver().compute(input, image, {y * layout.out_width, (y + 1) * layout.out_width},
                                {0, convolver().blocks()}, into_ring, conv_scratch, &staged);
            made = image * layout.out_height + y + 1;
          }
          return into_ring.output;
        };
        pooler_.pool_row(row % pooler_.out_height(), row_at, channels_,
                         pool_epilogue.from(row * pooler_.out_width(), 0),
                         conv_scratch + convolver().scratch_bytes());
      }
    };
    context.parallel_ranges(layout.images * pooler_.out_height(),
                            convolver().work() * layout.images, pool_rows);
  }

  std::uint64_t scratch_bytes() const override {
    return std::uint64_t{ring_bytes()} + convolver().scratch_bytes() + pooler_.scratch_bytes();
  }

 private:
  std::size_t ring_bytes() const {
    return round_up(ring_rows_ * row_floats_ * sizeof(float), kCacheLine);
  }

  Pooler pooler_;
  std::size_t ring_rows_;
  std::size_t channels_;
  std::size_t row_floats_;
};

}  // namespace

Result<StepPointer> make_conv(const Conv& conv, const Shape& shape, const std::vector<View>& inputs,
                              Tail tail, std::optional<FusedPool> fused,
                              const kernels::Registry& registry) {
  const ConvLayout layout(conv, shape, inputs[0].stride, registry);
  Convolver convolver(conv, layout, std::move(tail), registry);
  // Kernels reach into a band with 32-bit offsets.
  if (convolver.scratch_bytes() > kMaxElements * sizeof(float)) {
    return Status(StatusCode::kResourceExhausted,
                  text("rows of shape ", shape, " are too long to convolve"));
  }
  if (!fused && (shape.size() != 4 || layout.out_pixels() == 1)) {
    return StepPointer(std::make_unique<DenseStep>(std::move(convolver), inputs, conv, registry));
  }
  if (!fused) return StepPointer(std::make_unique<ConvStep>(std::move(convolver), inputs));
  const Shape pooled{shape[0], conv.window.y.outputs(shape[1]), conv.window.x.outputs(shape[2]),
                     conv.outputs};
  Pooler pooler(fused->pool, pooled, std::move(fused->tail), registry);
  const std::size_t ring_rows = std::min<std::int64_t>(fused->pool.window.y.size, pooled[1]);
  return StepPointer(
      std::make_unique<PooledConvStep>(std::move(convolver), inputs, std::move(pooler), ring_rows));
}

}  // namespace dabnn
