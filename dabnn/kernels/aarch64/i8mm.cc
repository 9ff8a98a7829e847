// Int8 with SMMLA, which multiplies 2 pixels by 2 channels over 8 bytes: 32 multiply-adds.
#include "neon/vector.h"
#include "simd/finish_tile.h"

namespace dabnn::kernels {
namespace {

struct MatrixConv {
  static constexpr Operation kOperation{Element::kInt8, Element::kInt8};
  static constexpr int kLanes = Neon::kLanes;
  static constexpr int kInstructions = 1;
  static constexpr int kChannels = 16;
  static constexpr int kUnitBytes = 8;

  template <int kRows>
  DABNN_INLINE static void tile(const TapTask& task, const Epilogue& e, std::size_t pixel) {
    constexpr int kPairs = (kRows + 1) / 2;  // a single row is paired with itself
    const std::uint8_t* rows[kRows];
    locate_rows(task, pixel, rows);
    int32x4_t sums[kPairs][kChannels / 2];  // two channels of one pixel, then of the other
    DABNN_UNROLLED(c, kChannels / 2) {
      const int32x2_t addends = vld1_s32(task.whole_addends() + 2 * c);
      DABNN_UNROLLED(p, kPairs) sums[p][c] = vcombine_s32(addends, addends);
    }
    const auto* weights = reinterpret_cast<const std::int8_t*>(task.weights);
    const Run* run = task.runs;
    do {
      std::size_t at = run->offset;
      const std::size_t end = at + std::size_t{kUnitBytes} * run->units;
      do {
        int8x16_t x[kPairs];
        DABNN_UNROLLED(p, kPairs) {
          x[p] = vreinterpretq_s8_u8(
              vcombine_u8(vld1_u8(rows[2 * p] + at), vld1_u8(rows[(2 * p + 1) % kRows] + at)));
        }
        DABNN_UNROLLED(c, kChannels / 2) {
          const int8x16_t w = vld1q_s8(weights + 2 * kUnitBytes * c);
          DABNN_UNROLLED(p, kPairs) sums[p][c] = vmmlaq_s32(sums[p][c], x[p], w);
        }
        weights += kChannels * kUnitBytes;
      } while ((at += kUnitBytes) != end);
    } while (++run != task.runs + task.run_count);
    Tile<Neon, kRows, kChannels / 4> totals;
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kChannels / 4) {
      const int64x2_t a = vreinterpretq_s64_s32(sums[r / 2][2 * v]);
      const int64x2_t b = vreinterpretq_s64_s32(sums[r / 2][2 * v + 1]);
      const int64x2_t row = r % 2 == 0 ? vzip1q_s64(a, b) : vzip2q_s64(a, b);
      totals[r][v] = vcvtq_f32_s32(vreinterpretq_s32_s64(row));
    }
    finish_tile<Neon>(totals, e, pixel);
  }
};

constexpr auto kInt8 = direct_kernel<MatrixConv, 4>("int8_4x16_neon_i8mm");
constexpr auto kProducts = list_of(kInt8);

}  // namespace

extern constinit const KernelSet kNeonI8mm{"neon_i8mm", kHasI8mm, kProducts};

}  // namespace dabnn::kernels
