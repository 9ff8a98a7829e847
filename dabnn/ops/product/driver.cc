#include "product/driver.h"

#include "errors.h"

namespace dabnn {

constexpr std::size_t kShareLists = kMaxPlanes * kMaxPlanes + 1;

Status ProductDriver::check(const Product& product, const Geometry& geometry,
                            const PlacedTensor& input) {
  const Tiling tiling(product, geometry, input.view.pixel_stride);
  if (tiling.staged_bytes + tiling.sizes.packed <= kMaxElements * sizeof(float)) return {};
  return {StatusCode::kResourceExhausted,
          text("rows of shape ", input.shape, " are too long to convolve")};
}

std::uint64_t ProductDriver::bytes(const Product& product, const Geometry& geometry,
                                   const View& input) {
  return Tiling(product, geometry, input.pixel_stride).sizes.tables +
         kShareLists * product.tile.filters * sizeof(float);
}

ProductDriver::ProductDriver(const Product& product, const Geometry& geometry, const View& input,
                             EpiloguePlan epilogue)
    : product_(product),
      geometry_(geometry),
      input_(input),
      epilogue_(std::move(epilogue)),
      packer_(product, geometry, input.pixel_stride),
      // A product's vector instructions issue at least two at a time.
      work_(product.kernel->cost(product.shape_for(geometry.out_pixels())).value_or(0) / 2 *
            product.groups * geometry.images),
      sums_bytes_(
          round_up(packer_.tiling().band.chunk_pixels * (product.tile.filters + 1) * sizeof(float),
                   kCacheLine)),
      shares_(kShareLists * product.tile.filters) {
  for (std::size_t n = 1; n < kShareLists; ++n) {
    std::fill_n(&shares_[n * product.tile.filters], product.tile.filters,
                1 / static_cast<float>(n));
  }
  if (product.has_whole_sums()) epilogue_.expect_whole_sums();
}

std::uint64_t ProductDriver::multiply_adds() const {
  const std::uint64_t pixels = std::uint64_t{geometry_.images} * geometry_.out_pixels();
  return pixels * product_.groups * product_.group_filters * product_.filter.taps() *
         product_.filter.channels;
}

std::uint64_t ProductDriver::scratch_bytes() const {
  return sums_bytes_ + input_.encoding.planes * packer_.scratch_bytes();
}

// The planes of a three-level input differ only if it holds a zero. Mostly it doesn't.
InputPlanes ProductDriver::find_planes(const Context& context) const {
  const std::uint8_t* first = context.data<std::uint8_t>(input_);
  const std::size_t bytes = input_.plane_stride;
  if (input_.encoding.planes == 1 || std::memcmp(first, first + bytes, bytes) == 0)
    return {{first}};
  return {{first, first + bytes}, 2};
}

// Threads that share pixels each fetch all weights, and threads that share blocks each pack all
// pixels. So the side that is larger is cut first.
ProductDriver::Split ProductDriver::choose_split(const Context& context) const {
  const std::size_t tiles = divide_up(geometry_.out_pixels(), product_.tile.pixels);
  const std::size_t most =
      std::min<std::uint64_t>(std::uint64_t{geometry_.images} * tiles * blocks(), SIZE_MAX);
  const std::size_t wanted = divide_up(context.task_count(work_, most), geometry_.images);
  const std::size_t output_bytes =
      geometry_.out_pixels() * product_.groups * product_.group_filters * sizeof(float);
  if (blocks() * product_.block_bytes > output_bytes) {
    const std::size_t block_parts = std::min(blocks(), wanted);
    return {std::min(tiles, wanted / block_parts), block_parts};
  }
  const std::size_t pixel_parts = std::min(tiles, wanted);
  return {pixel_parts, std::min(blocks(), wanted / pixel_parts)};
}

// `skipped` counts the blocks in `packed` that come before `block_range`.
void ProductDriver::multiply(const Chunk& chunk, std::size_t plane,
                             const WeightBlocks::Packed& packed, std::size_t skipped,
                             Range block_range, const kernels::Epilogue& epilogue) const {
  const std::size_t block_bytes = product_.block_bytes;
  const std::size_t addend_bytes = skipped * product_.tile.filters * kernels::kAddendBytes;
  product_.kernel->run(
      {.input = chunk.planes.each[plane],
       .weights = packed.weights + skipped * block_bytes,
       .block_bytes = block_bytes,
       .blocks = block_range.size(),
       .first_block = block_range.begin,
       .addends = packed.addends != nullptr ? packed.addends + addend_bytes : nullptr,
       .addend_rows = chunk.addend_rows},
      epilogue);
}

// Leaves one block's sums in the chunk's memory: the mean over each plane of input with each plane
// of weights.
void ProductDriver::store_sums(const Chunk& chunk, const Planes<WeightBlocks::Packed>& weights,
                               std::size_t skipped, std::size_t block) const {
  const std::size_t tile = product_.tile.filters;
  kernels::Epilogue store{.shortcut_stride = tile, .output = chunk.sums, .output_stride = tile};
  if (const std::size_t terms = chunk.planes.count * weights.count; terms > 1) {
    store.scale = &shares_[terms * tile];
    store.bias = shares_.data();
  }
  for (std::size_t w = 0; w < weights.count; ++w) {
    for (std::size_t plane = 0; plane < chunk.planes.count; ++plane) {
      multiply(chunk, plane, weights.each[w], skipped, {block, block + 1}, store);
      store.shortcut = chunk.sums;
    }
  }
}

void ProductDriver::compute_chunk(const Chunk& chunk, const WeightBlocks& weights,
                                  kernels::Epilogue epilogue) const {
  const std::size_t tile = product_.tile.filters;
  const std::size_t pixels = chunk.planes.each[0].pixels;
  if (product_.has_offsets) {
    store_sums(chunk, {{weights.ones}}, 0, 0);
    float* window_sums = chunk.sums + pixels * tile;
    for (std::size_t p = 0; p < pixels; ++p) window_sums[p] = chunk.sums[p * tile];
    epilogue.weight_offset = weights.offsets;
    epilogue.window_sums = window_sums;
  }
  const auto epilogue_at = [&](std::size_t block) {
    return epilogue.from(0, weights.group * product_.group_filters + block * tile);
  };
  // Full blocks go from the kernel's registers straight to the output.
  std::size_t block = weights.blocks.begin;
  const Range full{block, std::min(weights.blocks.end, product_.group_filters / tile)};
  if (full.end > block && chunk.planes.count == 1 && weights.planes.count == 1 &&
      epilogue_.fits_a_kernel()) {
    const kernels::Epilogue e = epilogue_at(block);
    multiply(chunk, 0, weights.planes.each[0], 0, full, e);
    epilogue_.activate(e, pixels, full.size() * tile);
    block = full.end;
  }
  for (; block < weights.blocks.end; ++block) {
    store_sums(chunk, weights.planes, block - weights.blocks.begin, block);
    const std::size_t channels = std::min(tile, product_.group_filters - block * tile);
    epilogue_.finish({chunk.sums, tile, pixels, channels}, epilogue_at(block));
  }
}

void ProductDriver::compute(const InputPlanes& input, std::size_t image, Range pixels,
                            const WeightBlocks& weights, const kernels::Epilogue& epilogue,
                            std::uint8_t* scratch, StagedRows* staged) const {
  if (product_.groups > 1 || input.count > 1) staged = nullptr;  // each would evict the other
  const Tiling& tiling = packer_.tiling();
  const std::size_t image_offset = image * geometry_.height * geometry_.width * input_.pixel_stride;
  Chunk chunk{{.count = input.count}, nullptr, reinterpret_cast<float*>(scratch)};
  const std::span tasks(chunk.planes.each.data(), input.count);
  for (std::size_t pixel = pixels.begin; pixel < pixels.end;) {
    const Range band{pixel, std::min(pixels.end, pixel + tiling.band_pixels)};
    for (std::size_t plane = 0; plane < input.count; ++plane) {
      tasks[plane] =
          packer_.pack_band(input.each[plane] + image_offset, weights.group, band,
                            scratch + sums_bytes_ + plane * packer_.scratch_bytes(), staged);
    }
    while (pixel < band.end) {
      const std::size_t left = band.end - pixel;
      const std::size_t count = left <= tiling.band.chunk_pixels ? left : tiling.chunk_pixels;
      for (kernels::InputTask& task : tasks) {
        task.pixels = count;
        product_.kernel->pack_chunk(task);
      }
      if (weights.addend_rows != nullptr) chunk.addend_rows = weights.addend_rows + pixel;
      compute_chunk(chunk, weights, epilogue.from(pixel - pixels.begin, 0));
      for (kernels::InputTask& task : tasks) task.first_pixel += count;
      pixel += count;
    }
  }
}

}  // namespace dabnn
