// AVX2's float vector. neon/vector.h says what each operation does.
#pragma once

#include <immintrin.h>

#include "simd/tile.h"

namespace dabnn::kernels {

struct Avx2 {
  using Floats = __m256;
  using Integers [[gnu::vector_size(32)]] = std::int32_t;
  using Doubles = __m256d;
  static constexpr int kLanes = 8;

  DABNN_INLINE static Floats load(const float* from) { return _mm256_loadu_ps(from); }
  DABNN_INLINE static __m256i load_integers(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  }
  DABNN_INLINE static void store(float* to, Floats x) { _mm256_storeu_ps(to, x); }
  DABNN_INLINE static Floats splat(float x) { return _mm256_set1_ps(x); }
  DABNN_INLINE static Floats add(Floats a, Floats b) { return _mm256_add_ps(a, b); }
  DABNN_INLINE static Floats multiply(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
  DABNN_INLINE static Floats multiply_add(Floats a, Floats b, Floats c) {
    return _mm256_fmadd_ps(a, b, c);
  }
  DABNN_INLINE static Floats load_addend(const float* from) { return load(from); }
  DABNN_INLINE static void widen(Floats x, Doubles& low, Doubles& high) {
    low = _mm256_cvtps_pd(_mm256_castps256_ps128(x));
    high = _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1));
  }
  // With a NaN, x86's minimum and maximum give their second operand.
  DABNN_INLINE static Floats clamp(Floats x, Floats low, Floats high) {
    return _mm256_min_ps(high, _mm256_max_ps(low, x));
  }
  DABNN_INLINE static Floats raise(Floats most, Floats x) { return _mm256_max_ps(x, most); }
  DABNN_INLINE static Floats leak(Floats x, Floats slope) {
    return _mm256_blendv_ps(x, _mm256_mul_ps(x, slope), x);
  }

  template <int kRows, int kVectors>
  DABNN_INLINE static void at_least(const Floats (&tile)[kRows][kVectors], const float* threshold,
                                    std::uint64_t (&bits)[kRows]) {
    DABNN_UNROLLED(r, kRows) {
      bits[r] = 0;
      DABNN_UNROLLED(v, kVectors) {
        const Floats mask = _mm256_cmp_ps(tile[r][v], load(threshold + v * kLanes), _CMP_GE_OQ);
        bits[r] |= static_cast<std::uint64_t>(_mm256_movemask_ps(mask)) << v * kLanes;
      }
    }
  }
};

}  // namespace dabnn::kernels
