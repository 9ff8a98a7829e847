// Int8 with VPDPBUSD on 256 bits, for CPUs that have it without AVX-512.
#include "simd/int8_conv.h"
#include "x86/vector_avx2.h"

namespace dabnn::kernels {
namespace {

struct Vnni {
  using Sums = __m256i;
  static constexpr Element kInput = Element::kUInt8;
  static constexpr int kInstructions = 1;

  DABNN_INLINE static Sums zero() { return _mm256_setzero_si256(); }
  DABNN_INLINE static __m256i load_weights(const void* from) { return Avx2::load_integers(from); }
  DABNN_INLINE static __m256i broadcast(std::int32_t x) { return _mm256_set1_epi32(x); }
  DABNN_INLINE static void accumulate(Sums& sums, __m256i x, __m256i w) {
    sums = _mm256_dpbusd_avx_epi32(sums, x, w);
  }
  DABNN_INLINE static Avx2::Floats total(Sums sums, const std::int32_t* addends) {
    return _mm256_cvtepi32_ps(_mm256_add_epi32(sums, Avx2::load_integers(addends)));
  }
};

constexpr auto kInt8 = direct_kernel<Int8Conv<Avx2, Vnni, 2>, 6>("int8_6x16_avx_vnni");
constexpr auto kProducts = list_of(kInt8);

}  // namespace

extern constinit const KernelSet kAvxVnni{"avx_vnni", kHasAvxVnni, kProducts};

}  // namespace dabnn::kernels
