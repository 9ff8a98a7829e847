// The part of NEON's binary kernel that AArch64 and ARMv7 share. Each has its own inner loop.
#pragma once

#include "neon/vector.h"
#include "simd/finish_tile.h"

namespace dabnn::kernels {

// The input comes already broadcast: LD1R would take one vector slot in nine.
constexpr int kNeonCopies = 4;
// A 16-bit sum takes two bytes of at most 8 from each step.
constexpr std::uint32_t kNeonMaxSteps = UINT16_MAX / 16;

void neon_binary_conv(const ConvTask& task, const Epilogue& epilogue);

// `Loop::count` sets a tile of bytes to the popcounts of as many runs as they can hold, and moves
// `run` and `weights` past those.
template <class Loop>
struct NeonBinaryConv {
  template <int kRows>
  DABNN_INLINE static void tile(const ConvTask& task, const Epilogue& e, std::size_t pixel) {
    const std::uint8_t* rows[kRows];
    locate_rows(task, pixel, rows);
    const std::uint8_t* weights = task.weights;
    const Run* run = task.runs;
    const Run* const end = run + task.run_count;
    uint8x16_t bytes[kRows][kNeonVectors];
    uint16x8_t halves[kRows][kNeonVectors];
    Loop::count(bytes, rows, run, end, weights);
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kNeonVectors) halves[r][v] = vpaddlq_u8(bytes[r][v]);
    while (run != end) {
      // The loop needs every register. Through volatile, the sums go to memory just here.
      volatile uint16x8_t parked[kRows][kNeonVectors];
      DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kNeonVectors) parked[r][v] = halves[r][v];
      Loop::count(bytes, rows, run, end, weights);
      DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kNeonVectors) {
        halves[r][v] = vpadalq_u8(parked[r][v], bytes[r][v]);
      }
    }
    Tile<Neon, kRows, kNeonVectors> counts;
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kNeonVectors) {
      counts[r][v] = vcvtq_f32_u32(vpaddlq_u16(halves[r][v]));
    }
    finish_binary_tile<Neon>(counts, task, e, pixel);
  }
};

}  // namespace dabnn::kernels
