#include "convolver.h"

namespace dabnn {
namespace {

// A chunk's input stays in the L1 cache while the blocks of filters stream past. It has enough
// pixels to repay fetching a block, in whole tiles of every kernel.
std::size_t choose_chunk_pixels(std::size_t bytes_per_pixel) {
  constexpr std::size_t kChunkBytes = 16 * 1024;
  constexpr std::size_t kWholeTiles = 24;
  return std::clamp<std::size_t>(
             kChunkBytes / std::max<std::size_t>(bytes_per_pixel, 1) / kWholeTiles, 2, 10) *
         kWholeTiles;
}

}  // namespace

std::uint8_t quantized_flip(const kernels::Registry& registry) {
  return registry.conv(kernels::Arithmetic::kInt8, 1).unsigned_input ? 0x80 : 0;
}

Convolver::Convolver(const Conv& conv, const ConvLayout& layout, Tail tail,
                     const kernels::Registry& registry)
    : layout_(layout),
      tail_(std::move(tail)),
      filters_(conv, layout, quantized_flip(registry)),
      feeder_(layout, conv, quantized_flip(registry)),
      finish_(registry.with(&kernels::KernelSet::finish).finish),
      planes_(conv.binarizer && !conv.binarizer->upper_threshold.empty() ? 2 : 1),
      chunk_pixels_(choose_chunk_pixels(feeder_.bytes_per_pixel())),
      halves_(layout.kernel->tile_channels, 0.5F),
      zeros_(layout.kernel->tile_channels) {
  constexpr std::size_t kMostProducts = 1 << 20;  // so that the sums are exact in floats
  if (layout.whole_sums && conv.weight_offset.empty() &&
      layout.window.taps() * layout.group_inputs < kMostProducts)
    tail_.expect_whole_sums();
}

std::uint64_t Convolver::work() const {
  constexpr std::uint64_t kEpilogue = 8;
  const std::uint64_t per_step = layout_.is(kernels::Arithmetic::kBinary) ? 4 : 1;
  const std::uint64_t vectors =
      divide_up<std::uint64_t>(blocks() * layout_.kernel->tile_channels, 16);
  return vectors * layout_.out_pixels() * (layout_.steps() * per_step + kEpilogue);
}

// A block of sums, then one window sum for each pixel.
std::size_t Convolver::sums_bytes() const {
  const std::size_t pixels = std::min(most_chunk_pixels(), layout_.out_pixels());
  return round_up(pixels * (layout_.kernel->tile_channels + 1) * sizeof(float), kCacheLine);
}

std::uint64_t Convolver::scratch_bytes() const {
  return sums_bytes() + planes_ * feeder_.scratch_bytes();
}

kernels::ConvTask Convolver::task_for(const Chunk& chunk, std::size_t plane,
                                      std::size_t block) const {
  kernels::ConvTask task = chunk.tasks[plane];
  filters_.select(chunk.group, block, chunk.first_pixel, task);
  if (layout_.depthwise) {
    const std::size_t channel = block * layout_.kernel->tile_channels;
    task.input += layout_.format == InputFormat::kBits ? channel / 8 : channel * sizeof(float);
  }
  return task;
}

void Convolver::store_sums(const Chunk& chunk, std::size_t block, float* sums) const {
  const std::size_t stride = layout_.kernel->tile_channels;
  kernels::Epilogue store{.shortcut_stride = stride, .output = sums, .output_stride = stride};
  if (chunk.plane_count == 2) {
    store.scale = halves_.data();
    store.bias = zeros_.data();
  }
  for (std::size_t plane = 0; plane < chunk.plane_count; ++plane) {
    layout_.kernel->run(task_for(chunk, plane, block), store);
    store.shortcut = sums;
  }
}

void Convolver::compute_chunk(const Chunk& chunk, Range block_range, kernels::Epilogue epilogue,
                              float* sums) const {
  const std::size_t tile = layout_.kernel->tile_channels;
  const std::size_t pixels = chunk.tasks[0].pixels;
  if (filters_.offsets() != nullptr) {
    store_sums(chunk, layout_.blocks_per_group(), sums);
    float* window_sums = sums + pixels * tile;
    for (std::size_t p = 0; p < pixels; ++p) window_sums[p] = sums[p * tile];
    epilogue.weight_offset = filters_.offsets();
    epilogue.window_sums = window_sums;
  }
  for (std::size_t block = block_range.begin; block < block_range.end; ++block) {
    const std::size_t channels = std::min(tile, layout_.group_outputs - block * tile);
    const auto e = epilogue.from(0, chunk.group * layout_.group_outputs + block * tile);
    if (channels == tile && chunk.plane_count == 1) {
      layout_.kernel->run(task_for(chunk, 0, block), e);
    } else {
      store_sums(chunk, block, sums);
      finish_({sums, tile, pixels, channels}, e);
    }
    tail_.complete(e, pixels, channels);
  }
}

void Convolver::compute(const Input& input, std::size_t image, Range pixels, Range block_range,
                        const kernels::Epilogue& epilogue, std::uint8_t* scratch,
                        Feeder::Staged* staged) const {
  if (layout_.groups > 1 || input.plane_count > 1) staged = nullptr;  // each would evict the other
  const std::size_t per_group = layout_.blocks_per_group();
  const std::size_t image_offset = image * layout_.height * layout_.width * layout_.source_stride;
  for (std::size_t group = block_range.begin / per_group; group * per_group < block_range.end;
       ++group) {
    const std::size_t first = group * per_group;
    const Range own{std::max(block_range.begin, first) - first,
                    std::min(block_range.end - first, per_group)};
    for (std::size_t pixel = pixels.begin; pixel < pixels.end;) {
      const Range band{pixel, std::min(pixels.end, pixel + feeder_.band_pixels())};
      Chunk chunk{.plane_count = input.plane_count, .group = group};
      for (std::size_t plane = 0; plane < input.plane_count; ++plane) {
        chunk.tasks[plane] =
            feeder_.feed(input.planes[plane] + image_offset, group, band,
                         scratch + sums_bytes() + plane * feeder_.scratch_bytes(), staged);
      }
      while (pixel < band.end) {
        // A few pixels left over join the last chunk, rather than fetch every filter again.
        const std::size_t count =
            band.end - pixel <= most_chunk_pixels() ? band.end - pixel : chunk_pixels_;
        chunk.first_pixel = pixel;
        for (std::size_t plane = 0; plane < input.plane_count; ++plane)
          chunk.tasks[plane].pixels = count;
        compute_chunk(chunk, own, epilogue.from(pixel - pixels.begin, 0),
                      reinterpret_cast<float*>(scratch));
        for (std::size_t plane = 0; plane < input.plane_count; ++plane)
          chunk.tasks[plane].positions += count;
        pixel += count;
      }
    }
  }
}

}  // namespace dabnn
