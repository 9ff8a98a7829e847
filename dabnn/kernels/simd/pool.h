#pragma once

#include "simd/tile.h"

namespace dabnn::kernels {

// Stands in for a vector, for the last few channels.
struct OneLane {
  using Floats = float;
  static constexpr int kLanes = 1;
  DABNN_INLINE static float load(const float* from) { return *from; }
  DABNN_INLINE static void store(float* to, float x) { *to = x; }
  DABNN_INLINE static float splat(float x) { return x; }
  DABNN_INLINE static float add(float a, float b) { return a + b; }
  DABNN_INLINE static float multiply(float a, float b) { return a * b; }
  DABNN_INLINE static float raise(float most, float x) { return x > most ? x : most; }
};

// Pools whole blocks of kVectors from `channel` on, and returns where they end.
template <class V, int kVectors, bool kAverage>
DABNN_INLINE std::size_t pool_blocks(const PoolTask& task, const PoolSpan& span, float* out,
                                     std::size_t channel) {
  constexpr std::size_t kChannels = std::size_t{kVectors} * V::kLanes;
  const std::size_t step = task.dilation * task.stride;
  for (; channel + kChannels <= task.channels; channel += kChannels) {
    typename V::Floats pooled[kVectors];
    DABNN_UNROLLED(v, kVectors) pooled[v] = V::splat(kAverage ? 0 : -__builtin_inff());
    std::size_t at = span.first * task.stride + channel;
    for (std::size_t i = 0; i < span.count; ++i, at += step) {
      for (std::size_t row = 0; row < task.row_count; ++row) {
        const float* in = task.rows[row] + at;
        DABNN_UNROLLED(v, kVectors) {
          const auto x = V::load(in + v * V::kLanes);
          pooled[v] = kAverage ? V::add(pooled[v], x) : V::raise(pooled[v], x);
        }
      }
    }
    if constexpr (kAverage) {
      const auto share = V::splat(1 / (task.row_divisor * span.divisor));
      DABNN_UNROLLED(v, kVectors) pooled[v] = V::multiply(pooled[v], share);
    }
    DABNN_UNROLLED(v, kVectors) V::store(out + channel + v * V::kLanes, pooled[v]);
  }
  return channel;
}

template <class V, int kVectors, bool kAverage>
DABNN_INLINE void pool_row(const PoolTask task) {
  for (std::size_t p = 0; p < task.pixels; ++p) {
    const PoolSpan span = task.spans[p];
    float* out = task.output + p * task.output_stride;
    std::size_t channel = pool_blocks<V, kVectors, kAverage>(task, span, out, 0);
    if (channel == task.channels) continue;
    channel = pool_blocks<V, 2, kAverage>(task, span, out, channel);
    channel = pool_blocks<V, 1, kAverage>(task, span, out, channel);
    pool_blocks<OneLane, 1, kAverage>(task, span, out, channel);
  }
}

template <class V, int kVectors>
void pool(const PoolTask& task) {
  task.average ? pool_row<V, kVectors, true>(task) : pool_row<V, kVectors, false>(task);
}

}  // namespace dabnn::kernels
