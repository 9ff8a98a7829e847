// The epilogue as a kernel of its own.
#pragma once

#include "simd/finish_tile.h"

namespace dabnn::kernels {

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

// The last few channels go through a whole block on the stack, so they round like the others.
template <class V, int kVectors>
void finish_last_channels(const FinishTask& task, const Epilogue& epilogue, std::size_t channel) {
  constexpr std::size_t kChannels = std::size_t{kVectors} * V::kLanes;
  static_assert(kChannels <= kChannelSlack);
  const std::size_t count = task.channels - channel;
  const Epilogue real = epilogue.from(0, channel);
  float in[kChannels] = {};
  float shortcut[kChannels] = {};
  float out[kChannels];
  std::uint16_t bits = 0;
  Epilogue staged = real;
  staged.shortcut_stride = staged.output_stride = staged.bits_stride = 0;
  staged.output = out;
  if (real.shortcut != nullptr) staged.shortcut = shortcut;
  if (real.bits != nullptr) staged.bits = reinterpret_cast<std::uint8_t*>(&bits);
  for (std::size_t p = 0; p < task.pixels; ++p) {
    std::memcpy(in, task.input + p * task.stride + channel, 4 * count);
    if (real.shortcut != nullptr) {
      std::memcpy(shortcut, real.shortcut + p * real.shortcut_stride, 4 * count);
    }
    FinishBlock<V, kVectors>::template tile<1>({in, 0, 1, kChannels}, staged, p);
    if (real.output != nullptr) std::memcpy(real.output + p * real.output_stride, out, 4 * count);
    bits &= (1U << count) - 1;
    if (real.bits != nullptr) std::memcpy(real.bits + p * real.bits_stride, &bits, (count + 7) / 8);
  }
}

// Takes blocks of kWide vectors, then of kNarrow.
template <class V, int kWide, int kNarrow>
void finish(const FinishTask& task, const Epilogue& epilogue) {
  // A block's pass over this many pixels leaves the next block's neighbouring lines in the cache.
  constexpr std::size_t kPixelsAtOnce = 64;
  for (std::size_t pixel = 0; pixel < task.pixels; pixel += kPixelsAtOnce) {
    const std::size_t left = task.pixels - pixel;
    const FinishTask part{task.input + pixel * task.stride, task.stride,
                          left < kPixelsAtOnce ? left : kPixelsAtOnce, task.channels};
    const Epilogue e = epilogue.from(pixel, 0);
    std::size_t channel = FinishBlock<V, kWide>::run(part, e, 0);
    if (channel < task.channels) channel = FinishBlock<V, kNarrow>::run(part, e, channel);
    if (channel < task.channels) finish_last_channels<V, kNarrow>(part, e, channel);
  }
}

}  // namespace dabnn::kernels
