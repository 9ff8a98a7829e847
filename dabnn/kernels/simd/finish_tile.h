// The epilogue on a tile in registers. Each stage is one well-predicted branch for the whole tile,
// so a kernel needs one copy of it rather than one for each combination of stages.
#pragma once

#include "simd/tile.h"

namespace dabnn::kernels {

constexpr std::size_t kMaxTileChannels = 64;

struct Filled {
  constexpr explicit Filled(float value) : values() {
    for (float& x : values) x = value;
  }
  float values[kMaxTileChannels];
};
constexpr Filled kZeros(0);
constexpr Filled kOnes(1);

template <class V, auto kCombine, int kRows, int kVectors>
DABNN_INLINE void combine_tile(Tile<V, kRows, kVectors>& tile, const float* per_channel) {
  DABNN_UNROLLED(v, kVectors) {
    const auto x = V::load(per_channel + v * V::kLanes);
    DABNN_UNROLLED(r, kRows) tile[r][v] = kCombine(tile[r][v], x);
  }
}

template <class V, int kRows, int kVectors>
DABNN_INLINE void scale_tile(Tile<V, kRows, kVectors>& tile, const float* scale,
                             const float* bias) {
  DABNN_UNROLLED(v, kVectors) {
    const auto a = V::load(scale + v * V::kLanes);
    typename V::Floats b[kRows];
    DABNN_UNROLLED(r, kRows) b[r] = V::load_addend(bias + v * V::kLanes);
    DABNN_UNROLLED(r, kRows) tile[r][v] = V::multiply_add(tile[r][v], a, b[r]);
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
                            std::size_t pixel, std::size_t channel) {
  if constexpr (kVectors > 4) {  // more than `at_least` takes
    DABNN_UNROLLED(part, kVectors / 4) {
      Tile<V, kRows, 4> narrow;
      DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, 4) narrow[r][v] = tile[r][4 * part + v];
      pack_tile<V>(narrow, e, pixel, channel + 4 * part * V::kLanes);
    }
  } else {
    constexpr std::size_t kBytes = kVectors * V::kLanes / 8;
    std::uint64_t inverted = 0;
    std::memcpy(&inverted, e.inverted + channel / 8, kBytes);
    std::uint64_t bits[kRows];
    V::at_least(tile, e.threshold + channel, bits);
    const std::size_t stride = e.bits_stride;
    std::uint8_t* out = e.bits + pixel * stride + channel / 8;
    DABNN_UNROLLED(r, kRows) {
      const std::uint64_t word = bits[r] ^ inverted;
      std::memcpy(out + r * stride, &word, kBytes);
    }
  }
}

// The tile starts at `pixel` and `channel` of the epilogue.
template <class V, int kRows, int kVectors>
DABNN_INLINE void finish_tile(Tile<V, kRows, kVectors>& tile, const Epilogue& e, std::size_t pixel,
                              std::size_t channel = 0) {
  if (e.only_packs()) return pack_tile<V>(tile, e, pixel, channel);
  if (e.weight_offset != nullptr) [[unlikely]] {
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) {
      tile[r][v] = V::multiply_add(V::load(e.weight_offset + channel + v * V::kLanes),
                                   V::splat(e.window_sums[pixel + r]), tile[r][v]);
    }
  }
  // Nearly every layer scales. Skipping it would make the sums change registers on the common path.
  const bool scales = e.scale != nullptr;
  scale_tile<V>(tile, scales ? e.scale + channel : kOnes.values,
                scales ? e.bias + channel : kZeros.values);
  if (e.low != nullptr) clamp_tile<V>(tile, e.low + channel, e.high + channel);
  if (e.shortcut != nullptr) {
    const float* in = e.shortcut + pixel * e.shortcut_stride + channel;
    DABNN_UNROLLED(r, kRows) {
      DABNN_UNROLLED(v, kVectors) tile[r][v] = V::add(tile[r][v], V::load(in + v * V::kLanes));
      in += e.shortcut_stride;
    }
  }
  if (e.slope != nullptr) combine_tile<V, V::leak>(tile, e.slope + channel);
  if (e.post_scale != nullptr) combine_tile<V, V::multiply>(tile, e.post_scale + channel);
  if (e.post_bias != nullptr) combine_tile<V, V::add>(tile, e.post_bias + channel);
  if (e.post_low != nullptr) clamp_tile<V>(tile, e.post_low + channel, e.post_high + channel);
  if (e.output != nullptr) {
    const std::size_t stride = e.output_stride;
    float* out = e.output + pixel * stride + channel;
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) {
      V::store(out + r * stride + v * V::kLanes, tile[r][v]);
    }
  }
  if (e.bits != nullptr) pack_tile<V>(tile, e, pixel, channel);
}

// Adds the terms of the pairing identity to a tile of Σ popcount(h), and finishes it.
template <class V, int kRows, int kVectors>
DABNN_INLINE void finish_binary_tile(Tile<V, kRows, kVectors>& tile, const PairedTask& task,
                                     const Epilogue& epilogue, std::size_t pixel) {
  DABNN_UNROLLED(r, kRows) {
    const auto term = V::splat(task.terms[task.positions[pixel + r]]);
    const float* addends = task.float_addends(pixel + r);
    DABNN_UNROLLED(v, kVectors) {
      const auto known = V::add(term, V::load(addends + v * V::kLanes));
      tile[r][v] = V::multiply_add(tile[r][v], V::splat(-4), known);
    }
  }
  finish_tile<V>(tile, epilogue, pixel);
}

}  // namespace dabnn::kernels
