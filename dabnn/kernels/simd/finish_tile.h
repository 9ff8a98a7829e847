// The epilogue on a tile in registers. Each stage is one well-predicted branch for the whole tile,
// so a kernel needs one copy of it rather than one for each combination of stages.
#pragma once

#include "simd/tile.h"

namespace dabnn::kernels {

template <class V, int kRows, int kVectors>
DABNN_INLINE void scale_tile(Tile<V, kRows, kVectors>& tile, const float* scale, const float* bias) {
  DABNN_UNROLLED(v, kVectors) {
    const auto a = V::load(scale + v * V::kLanes);
    const auto b = V::load(bias + v * V::kLanes);
    DABNN_UNROLLED(r, kRows) tile[r][v] = V::multiply_add(tile[r][v], a, b);
  }
}

template <class V, int kRows, int kVectors>
DABNN_INLINE void clamp_tile(Tile<V, kRows, kVectors>& tile, const float* low, const float* high) {
  DABNN_UNROLLED(v, kVectors) {
    const auto a = V::load(low + v * V::kLanes);
    const auto b = V::load(high + v * V::kLanes);
    DABNN_UNROLLED(r, kRows) tile[r][v] = V::clamp(tile[r][v], a, b);
  }
}

template <class V, int kRows, int kVectors>
DABNN_INLINE void pack_tile(const Tile<V, kRows, kVectors>& tile, const Epilogue& e,
                            std::size_t pixel) {
  constexpr std::size_t kBytes = kVectors * V::kLanes / 8;
  std::uint64_t inverted = 0;
  std::memcpy(&inverted, e.inverted, kBytes);
  std::uint64_t bits[kRows];
  V::at_least(tile, e.threshold, bits);
  const std::size_t stride = e.bits_stride;
  std::uint8_t* out = e.bits + pixel * stride;
  DABNN_UNROLLED(r, kRows) {
    const std::uint64_t word = bits[r] ^ inverted;
    std::memcpy(out + r * stride, &word, kBytes);
  }
}

template <class V, int kRows, int kVectors>
DABNN_INLINE void finish_tile(Tile<V, kRows, kVectors>& tile, const Epilogue& e,
                              std::size_t pixel) {
  if (e.weight_offset != nullptr) [[unlikely]] {
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) {
      tile[r][v] = V::multiply_add(V::load(e.weight_offset + v * V::kLanes),
                                   V::splat(e.window_sums[pixel + r]), tile[r][v]);
    }
  }
  if (e.scale != nullptr) scale_tile<V>(tile, e.scale, e.bias);
  if (e.low != nullptr) clamp_tile<V>(tile, e.low, e.high);
  if (e.shortcut != nullptr) {
    const float* in = e.shortcut + pixel * e.shortcut_stride;
    DABNN_UNROLLED(r, kRows) {
      DABNN_UNROLLED(v, kVectors) tile[r][v] = V::add(tile[r][v], V::load(in + v * V::kLanes));
      in += e.shortcut_stride;
    }
  }
  if (e.slope != nullptr) {
    DABNN_UNROLLED(v, kVectors) {
      const auto slope = V::load(e.slope + v * V::kLanes);
      DABNN_UNROLLED(r, kRows) tile[r][v] = V::leak(tile[r][v], slope);
    }
  }
  if (e.post_scale != nullptr) scale_tile<V>(tile, e.post_scale, e.post_bias);
  if (e.post_low != nullptr) clamp_tile<V>(tile, e.post_low, e.post_high);
  if (e.output != nullptr) {
    const std::size_t stride = e.output_stride;
    float* out = e.output + pixel * stride;
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) {
      V::store(out + r * stride + v * V::kLanes, tile[r][v]);
    }
  }
  if (e.bits != nullptr) pack_tile<V>(tile, e, pixel);
}

// Adds the terms of the pairing identity to a tile of Σ popcount(h), and finishes it.
template <class V, int kRows, int kVectors>
DABNN_INLINE void finish_binary_tile(Tile<V, kRows, kVectors>& tile, const ConvTask& task,
                                     const Epilogue& epilogue, std::size_t pixel) {
  DABNN_UNROLLED(r, kRows) {
    const auto term = V::splat(task.terms[task.positions[pixel + r]]);
    const float* base = task.base + task.base_rows[pixel + r];
    DABNN_UNROLLED(v, kVectors) {
      const auto known = V::add(term, V::load(base + v * V::kLanes));
      tile[r][v] = V::multiply_add(tile[r][v], V::splat(-4), known);
    }
  }
  finish_tile<V>(tile, epilogue, pixel);
}

}  // namespace dabnn::kernels
