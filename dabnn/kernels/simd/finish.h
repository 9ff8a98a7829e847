// The epilogue as a kernel of its own.
#pragma once

#include "simd/finish_tile.h"

namespace dabnn::kernels {

// A block's pass over this many pixels leaves the next block's neighbouring lines in the cache.
constexpr std::size_t kPixelsAtOnce = 64;

template <class V, int kVectors>
struct FinishBlock {
  template <int kRows>
  DABNN_INLINE static void tile(const FinishTask& task, const Epilogue& e, std::size_t pixel) {
    Tile<V, kRows, kVectors> values;
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) {
      values[r][v] = V::load(task.input + (pixel + r) * task.stride + v * V::kLanes);
    }
    finish_tile<V>(values, e, pixel);
  }

  // Takes whole blocks from `channel` on, and returns where they end.
  static std::size_t run(FinishTask task, const Epilogue& epilogue, std::size_t channel) {
    constexpr std::size_t kChannels = std::size_t{kVectors} * V::kLanes;
    for (task.input += channel; channel + kChannels <= task.channels; channel += kChannels) {
      const Epilogue e = epilogue.from(0, channel);
      if (e.only_packs()) {
        // With the other stages known to be absent, this copy has no branches.
        tiles_from<FinishBlock, 4>(0, task,
                                   {.bits = e.bits,
                                    .bits_stride = e.bits_stride,
                                    .threshold = e.threshold,
                                    .inverted = e.inverted});
      } else {
        tiles_from<FinishBlock, 4>(0, task, e);
      }
      task.input += kChannels;
    }
    return channel;
  }
};

// A row by itself has no others to share a block's constants with, so it takes wider blocks.
// Returns where they end.
template <class V>
std::size_t finish_long_row(const float* input, std::size_t channels, const Epilogue& epilogue) {
  constexpr int kVectors = V::kLanes > 8 ? 4 : 8;
  constexpr std::size_t kChannels = std::size_t{kVectors} * V::kLanes;
  const Epilogue e = epilogue;  // a copy, which the stores can't alias
  std::size_t channel = 0;
  for (; channel + kChannels <= channels; channel += kChannels) {
    Tile<V, 1, kVectors> values;
    DABNN_UNROLLED(v, kVectors) values[0][v] = V::load(input + channel + v * V::kLanes);
    finish_tile<V>(values, e, 0, channel);
  }
  return channel;
}

// Copies fewer than kMost items of kBytes each in pieces of fixed sizes, where memcpy would be a
// call.
template <std::size_t kMost, std::size_t kBytes>
DABNN_INLINE void copy_few(void* to, const void* from, std::size_t count) {
  if constexpr (kMost > 1) {
    const std::size_t done = (count & kMost / 2) * kBytes;
    if (done != 0) std::memcpy(to, from, kMost / 2 * kBytes);
    copy_few<kMost / 2, kBytes>(static_cast<char*>(to) + done,
                                static_cast<const char*>(from) + done, count);
  }
}

// The last few channels go through a whole block on the stack, so they round like the others.
template <class V, int kVectors>
void finish_last_channels(const FinishTask& task, const Epilogue& epilogue, std::size_t channel) {
  constexpr std::size_t kChannels = std::size_t{kVectors} * V::kLanes;
  static_assert(kChannels <= kChannelSlack);
  const std::size_t count = task.channels - channel;
  const Epilogue real = epilogue.from(0, channel);
  // Many pixels are staged before any is loaded, since a vector can't be read back from several
  // small stores that are still on their way to the cache.
  float values[kPixelsAtOnce][kChannels];
  float shortcuts[kPixelsAtOnce][kChannels];
  std::uint16_t bits[kPixelsAtOnce] = {};
  const auto stage = [&](float(*to)[kChannels], const float* from, std::size_t stride) {
    for (std::size_t p = 0; p < task.pixels; ++p) {
      DABNN_UNROLLED(v, kVectors) V::store(to[p] + v * V::kLanes, V::splat(0));
      copy_few<kChannels, sizeof(float)>(to[p], from + p * stride, count);
    }
  };
  stage(values, task.input + channel, task.stride);
  Epilogue staged = real;
  staged.shortcut_stride = staged.output_stride = kChannels;
  staged.bits_stride = sizeof bits[0];
  if (real.output != nullptr) staged.output = values[0];
  if (real.bits != nullptr) staged.bits = reinterpret_cast<std::uint8_t*>(bits);
  if (real.shortcut != nullptr) {
    stage(shortcuts, real.shortcut, real.shortcut_stride);
    staged.shortcut = shortcuts[0];
  }
  FinishBlock<V, kVectors>::run({values[0], kChannels, task.pixels, kChannels}, staged, 0);
  for (std::size_t p = 0; real.output != nullptr && p < task.pixels; ++p) {
    copy_few<kChannels, sizeof(float)>(real.output + p * real.output_stride, values[p], count);
  }
  for (std::size_t p = 0; real.bits != nullptr && p < task.pixels; ++p) {
    const unsigned kept = bits[p] & ((1U << count) - 1);
    real.bits[p * real.bits_stride] = kept;
    if (count > 8) real.bits[p * real.bits_stride + 1] = kept >> 8;
  }
}

// Takes blocks of kWide vectors, then of kNarrow.
template <class V, int kWide, int kNarrow>
void finish(const FinishTask& task, const Epilogue& epilogue) {
  for (std::size_t pixel = 0; pixel < task.pixels; pixel += kPixelsAtOnce) {
    const std::size_t left = task.pixels - pixel;
    const FinishTask part{task.input + pixel * task.stride, task.stride,
                          left < kPixelsAtOnce ? left : kPixelsAtOnce, task.channels};
    const Epilogue e = epilogue.from(pixel, 0);
    std::size_t channel = 0;
    for (std::size_t p = 0; part.pixels < 4 && p < part.pixels; ++p) {
      channel = finish_long_row<V>(part.input + p * task.stride, task.channels, e.from(p, 0));
    }
    channel = FinishBlock<V, kWide>::run(part, e, channel);
    if (channel < task.channels) channel = FinishBlock<V, kNarrow>::run(part, e, channel);
    if (channel < task.channels) finish_last_channels<V, kNarrow>(part, e, channel);
  }
}

}  // namespace dabnn::kernels
