// The convolution contract as plain loops, for a kernel of any layout. The portable kernels are
// these with one layout fixed, and the tests run them with each fast kernel's.
#pragma once

#include <array>
#include <bit>

#include "kernel_set.h"
#include "unaligned.h"

namespace dabnn::kernels::reference {

using Sums = std::array<float, kMaxTileChannels>;

void finish(const FinishTask& task, const Epilogue& epilogue);
void pair(const PairTask& task, std::size_t copies);

// Calls `step(input, weights)` for each step of a pixel.
template <class Step>
DABNN_INLINE void for_each_step(const ConvTask& task, std::size_t pixel, std::size_t input_bytes,
                                std::size_t weight_bytes, Step step) {
  const std::uint8_t* weights = task.weights;
  for (const Run& run : std::span(task.runs, task.run_count)) {
    const std::uint8_t* x = task.input + task.positions[pixel] * task.position_bytes + run.offset;
    for (std::uint32_t i = 0; i < run.steps; ++i, x += input_bytes, weights += weight_bytes) {
      step(x, weights);
    }
  }
}

DABNN_INLINE void float_sums(const ConvKernel& kernel, const ConvTask& task, std::size_t pixel,
                             Sums& sums) {
  const std::size_t channels = kernel.tile_channels;
  const std::size_t lane_bytes = kernel.arithmetic == Arithmetic::kDepthwise ? 4 : 0;
  for_each_step(task, pixel, 4, 4 * channels, [&](const std::uint8_t* x, const std::uint8_t* w) {
    for (std::size_t c = 0; c < channels; ++c) {
      sums[c] += load_unaligned<float>(x + c * lane_bytes) * load_unaligned<float>(w + 4 * c);
    }
  });
}

DABNN_INLINE void int8_sums(const ConvKernel& kernel, const ConvTask& task, std::size_t pixel,
                            Sums& sums) {
  const std::size_t channels = kernel.tile_channels;
  const std::size_t depth = kernel.depth;
  std::array<std::uint32_t, kMaxTileChannels> totals{};  // unsigned, to wrap as vectors do
  const auto step = [&](const std::uint8_t* x, const std::uint8_t* w) {
    for (std::size_t c = 0; c < channels; ++c) {
      for (std::size_t i = 0; i < depth; ++i) {
        const int value = kernel.unsigned_input ? x[i] : static_cast<std::int8_t>(x[i]);
        totals[c] += value * static_cast<std::int8_t>(w[c * depth + i]);
      }
    }
  };
  for_each_step(task, pixel, depth, depth * channels, step);
  for (std::size_t c = 0; c < channels; ++c) {
    sums[c] = static_cast<float>(static_cast<std::int32_t>(totals[c] + task.int_base[c]));
  }
}

// Unlike std::popcount, this vectorizes on CPUs that have no such instruction.
DABNN_INLINE std::uint32_t count_bits(std::uint32_t x) {
  x -= (x >> 1) & 0x55555555;
  x = (x & 0x33333333) + ((x >> 2) & 0x33333333);
  x = (x + (x >> 4)) & 0x0F0F0F0F;
  x += x >> 8;
  return (x + (x >> 16)) & 0xFF;
}

DABNN_INLINE void binary_sums(const ConvKernel& kernel, const ConvTask& task, std::size_t pixel,
                              Sums& sums) {
  const std::size_t channels = kernel.tile_channels;
  const std::size_t copies = kernel.copies;
  std::array<std::uint32_t, kMaxTileChannels> counts{};
  const auto step = [&](const std::uint8_t* x, const std::uint8_t* w) {
    const auto a2 = load_unaligned<std::uint32_t>(x);
    const auto ta = load_unaligned<std::uint32_t>(x + 4 * copies);
    for (std::size_t c = 0; c < channels; ++c) {
      const std::uint32_t choice = a2 ^ load_unaligned<std::uint32_t>(w + 4 * c);
      const auto nw = load_unaligned<std::uint32_t>(w + 4 * (channels + c));
      counts[c] += count_bits((choice & nw) | (~choice & ta));
    }
  };
  for_each_step(task, pixel, 8 * copies, 8 * channels, step);
  for (std::size_t c = 0; c < channels; ++c) {
    const float stored = task.base[task.base_rows[pixel] + c];
    const float base = kernel.base_origin != 0 ? kernel.base_origin - stored : stored;
    const float known = task.terms[task.positions[pixel]] + base;
    sums[c] = known - 4 * static_cast<float>(counts[c]);
  }
}

DABNN_INLINE void binary_depthwise_sums(const ConvKernel& kernel, const ConvTask& task,
                                        std::size_t pixel, Sums& sums) {
  const std::size_t channels = kernel.tile_channels;
  std::array<std::uint32_t, kMaxTileChannels> counts{};
  for_each_step(task, pixel, 0, channels / 8, [&](const std::uint8_t* x, const std::uint8_t* w) {
    for (std::size_t byte = 0; byte < channels / 8; ++byte) {
      const std::uint32_t differ = x[byte] ^ w[byte];
      for (std::size_t bit = 0; bit < 8; ++bit) counts[8 * byte + bit] += (differ >> bit) & 1;
    }
  });
  for (std::size_t c = 0; c < channels; ++c) {
    sums[c] = task.base[task.base_rows[pixel] + c] - 2 * static_cast<float>(counts[c]);
  }
}

DABNN_INLINE void conv(const ConvKernel& kernel, const ConvTask& task, const Epilogue& epilogue) {
  for (std::size_t pixel = 0; pixel < task.pixels; ++pixel) {
    Sums sums{};
    switch (kernel.arithmetic) {
      case Arithmetic::kFloat:
      case Arithmetic::kDepthwise:
        float_sums(kernel, task, pixel, sums);
        break;
      case Arithmetic::kInt8:
        int8_sums(kernel, task, pixel, sums);
        break;
      case Arithmetic::kBinary:
        binary_sums(kernel, task, pixel, sums);
        break;
      case Arithmetic::kBinaryDepthwise:
        binary_depthwise_sums(kernel, task, pixel, sums);
        break;
    }
    finish({sums.data(), 0, 1, kernel.tile_channels}, epilogue.from(pixel, 0));
  }
}

}  // namespace dabnn::kernels::reference
