// Tiles that load four steps of a pixel at once and multiply by lane, since a broadcasting load
// would take a vector slot. FMLA and SDOT both work this way.
#pragma once

#include "neon/vector.h"
#include "simd/finish_tile.h"

namespace dabnn::kernels {

// `Lanes` has a vector type `Sums`, and start, accumulate<kLane> and total.
template <class Lanes, int kVectors>
struct LaneConv : Lanes {
  static constexpr int kChannels = kVectors * Neon::kLanes;
  static constexpr std::size_t kStepBytes = 4;

  template <int kLane, int kRows>
  DABNN_INLINE static void step(typename Lanes::Sums (&sums)[kRows][kVectors],
                                const uint8x16_t (&x)[kRows], const std::uint8_t*& weights) {
    uint8x16_t w[kVectors];
    DABNN_UNROLLED(v, kVectors) w[v] = vld1q_u8(weights + sizeof w[v] * v);
    DABNN_UNROLLED(v, kVectors) DABNN_UNROLLED(r, kRows) {
      sums[r][v] = Lanes::template accumulate<kLane>(sums[r][v], x[r], w[v]);
    }
    weights += sizeof w;
  }

  template <int kRows>
  DABNN_INLINE static void tile(const ConvTask& task, const Epilogue& e, std::size_t pixel) {
    const std::uint8_t* rows[kRows];
    locate_rows(task, pixel, rows);
    typename Lanes::Sums sums[kRows][kVectors];
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) sums[r][v] = Lanes::start(task, v);
    const std::uint8_t* weights = task.weights;
    const Run* run = task.runs;
    do {
      std::size_t at = run->offset;
      std::size_t steps = run->steps;
      uint8x16_t x[kRows];
      for (; steps >= 4; steps -= 4, at += 4 * kStepBytes) {
        DABNN_UNROLLED(r, kRows) x[r] = vld1q_u8(rows[r] + at);
        step<0>(sums, x, weights);
        step<1>(sums, x, weights);
        step<2>(sums, x, weights);
        step<3>(sums, x, weights);
      }
      for (; steps > 0; --steps, at += kStepBytes) {
        DABNN_UNROLLED(r, kRows) x[r] = load_first_lane(rows[r] + at);
        step<0>(sums, x, weights);
      }
    } while (++run != task.runs + task.run_count);
    Tile<Neon, kRows, kVectors> totals;
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) totals[r][v] = Lanes::total(sums[r][v]);
    finish_tile<Neon>(totals, e, pixel);
  }

  DABNN_INLINE static uint8x16_t load_first_lane(const std::uint8_t* from) {
#if defined(__aarch64__)
    uint8x16_t x;  // No intrinsic gives this plain load, which takes no vector slot.
    asm("ldr %s0, %1" : "=w"(x) : "m"(*reinterpret_cast<const std::uint8_t(*)[4]>(from)));
    return x;
#else
    return vreinterpretq_u8_u32(vdupq_n_u32(load_unaligned<std::uint32_t>(from)));
#endif
  }
};

}  // namespace dabnn::kernels
