// Int8 with SDOT: 16 multiply-adds an instruction.
#include <array>

#include "neon/lane_conv.h"

namespace dabnn::kernels {
namespace {

struct DotLanes {
  using Sums = int32x4_t;
  static constexpr Arithmetic kArithmetic = Arithmetic::kInt8;
  static constexpr int kDepth = 4;
  static constexpr bool kUnsignedInput = false;

  DABNN_INLINE static Sums start(const ConvTask& task, int vector) {
    return vld1q_s32(task.int_base + vector * Neon::kLanes);
  }
  template <int kLane>
  DABNN_INLINE static Sums accumulate(Sums sums, uint8x16_t x, uint8x16_t w) {
    return vdotq_laneq_s32(sums, vreinterpretq_s8_u8(w), vreinterpretq_s8_u8(x), kLane);
  }
  DABNN_INLINE static Neon::Floats total(Sums sums) { return vcvtq_f32_s32(sums); }
};

constexpr std::array kConv{describe<LaneConv<DotLanes, 4>, 4>("int8_4x16_neon_dotprod")};

}  // namespace

constinit const KernelSet kNeonDotprod{"neon_dotprod", kHasDotprod, kConv};

}  // namespace dabnn::kernels
