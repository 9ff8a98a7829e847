// Several block widths, so that layers of 16, 32 and 64 channels all fill their vectors.
#include <array>

#include "simd/finish.h"
#include "simd/float_conv.h"
#include "simd/loops.h"
#include "simd/pool.h"
#include "x86/vector_avx512.h"

namespace dabnn::kernels {
namespace {

constexpr std::array kConv{
    describe<BroadcastConv<Avx512, 4>, 6>("float_6x64_avx512"),
    describe<BroadcastConv<Avx512, 2>, 8>("float_8x32_avx512"),
    describe<BroadcastConv<Avx512, 1>, 8>("float_8x16_avx512"),
    describe<DepthwiseConv<Avx512, 4>, 4>("depthwise_4x64_avx512"),
    describe<DepthwiseConv<Avx512, 1>, 8>("depthwise_8x16_avx512"),
};

}  // namespace

constinit const KernelSet kAvx512{
    "avx512", kHasAvx512,        kConv, finish<Avx512, 4, 1>, pool<Avx512, 4>,
    nullptr,  interleave<Avx512>};

}  // namespace dabnn::kernels
