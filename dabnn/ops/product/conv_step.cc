#include "product/conv_step.h"

namespace dabnn {

ConvStep::ConvStep(ProductDriver driver, const PackedWeights& weights)
    : driver_(std::move(driver)),
      weights_(weights),
      corrections_(driver_.product(), weights, driver_.geometry()) {}

Status ConvStep::run(const Context& context) const {
  const InputPlanes input = driver_.find_planes(context);
  driver_.share_out(context,
                    [&](const ProductPart& part, const kernels::Epilogue& epilogue,
                        std::uint8_t* scratch) { compute(input, part, epilogue, scratch); });
  return {};
}

void ConvStep::compute(const InputPlanes& input, const ProductPart& part,
                       const kernels::Epilogue& epilogue, std::uint8_t* scratch,
                       StagedRows* staged) const {
  const Product& product = driver_.product();
  const std::size_t per_group = product.blocks_per_group();
  for (std::size_t group = part.blocks.begin / per_group; group * per_group < part.blocks.end;
       ++group) {
    const auto packed_from = [&](std::size_t block) {
      const std::size_t index = group * PackedWeights::group_blocks(product) + block;
      const std::uint8_t* addends = corrections_.addends();
      if (addends != nullptr) addends += index * product.tile.filters * kernels::kAddendBytes;
      return WeightBlocks::Packed{weights_.blocks() + index * product.block_bytes, addends};
    };
    const std::size_t first = group * per_group;
    const Range own{std::max(part.blocks.begin, first) - first,
                    std::min(part.blocks.end - first, per_group)};
    const WeightBlocks blocks{.group = group,
                              .blocks = own,
                              .planes = {{packed_from(own.begin)}},
                              .addend_rows = corrections_.rows(),
                              .offsets = weights_.offsets(),
                              .ones = packed_from(per_group)};
    driver_.compute(input, part.image, part.pixels, blocks, epilogue, scratch, staged);
  }
}

PooledConvStep::PooledConvStep(ProductDriver conv, const PackedWeights& weights, Pooler pooler,
                               std::size_t ring_rows)
    : ConvStep(std::move(conv), weights),
      pooler_(std::move(pooler)),
      ring_rows_(ring_rows),
      channels_(driver().product().groups * driver().product().group_filters),
      row_floats_(driver().geometry().out_width * channels_) {}

Status PooledConvStep::run(const Context& context) const {
  const Geometry& geometry = driver().geometry();
  const InputPlanes input = driver().find_planes(context);
  const kernels::Epilogue conv_epilogue = driver().epilogue().bind(context);
  const kernels::Epilogue pool_epilogue = pooler_.epilogue().bind(context);
  const auto pool_rows = [&](Range rows, std::uint8_t* scratch) {
    auto* const ring = reinterpret_cast<float*>(scratch);
    std::uint8_t* const conv_scratch = scratch + ring_bytes();
    kernels::Epilogue into_ring = conv_epilogue;
    into_ring.output_stride = channels_;
    StagedRows staged;
    std::size_t made = 0;  // the rows before this one, counted over all images, are done with
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const std::size_t image = row / pooler_.out_height();
      const auto row_at = [&](std::size_t y) {
        into_ring.output = ring + y % ring_rows_ * row_floats_;
        if (image * geometry.out_height + y >= made) {
          const Range pixels{y * geometry.out_width, (y + 1) * geometry.out_width};
          compute(input, {image, pixels, {0, driver().blocks()}}, into_ring, conv_scratch, &staged);
          made = image * geometry.out_height + y + 1;
        }
        return into_ring.output;
      };
      pooler_.pool_row(row % pooler_.out_height(), row_at, channels_,
                       pool_epilogue.from(row * pooler_.out_width(), 0),
                       conv_scratch + driver().scratch_bytes());
    }
  };
  context.parallel_ranges(geometry.images * pooler_.out_height(), driver().work(), pool_rows);
  return {};
}

std::uint64_t PooledConvStep::scratch_bytes() const {
  return std::uint64_t{ring_bytes()} + driver().scratch_bytes() + pooler_.scratch_bytes();
}

std::size_t PooledConvStep::ring_bytes() const {
  return round_up(ring_rows_ * row_floats_ * sizeof(float), kCacheLine);
}

}  // namespace dabnn
