// Int8 tiles for instruction sets that broadcast a unit of four bytes to every channel.
#pragma once

#include "simd/finish_tile.h"

namespace dabnn::kernels {

// `Dot` has a type `Sums` for one vector of channels, and zero, load_weights, broadcast,
// accumulate and total. It also says what its input is, and how many instructions
// `accumulate` takes.
template <class V, class Dot, int kVectors>
struct Int8Conv {
  static constexpr Operation kOperation{Dot::kInput, Element::kInt8};
  static constexpr int kLanes = V::kLanes;
  static constexpr int kInstructions = Dot::kInstructions;
  static constexpr int kChannels = kVectors * V::kLanes;
  static constexpr int kUnitBytes = 4;

  template <int kRows>
  DABNN_INLINE static void tile(const TapTask& task, const Epilogue& e, std::size_t pixel) {
    const std::uint8_t* rows[kRows];
    locate_rows(task, pixel, rows);
    typename Dot::Sums sums[kRows][kVectors];
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) sums[r][v] = Dot::zero();
    const std::uint8_t* weights = task.weights;
    const Run* run = task.runs;
    do {
      std::size_t at = run->offset;
      const std::size_t end = at + std::size_t{kUnitBytes} * run->units;
      do {
        decltype(Dot::load_weights(weights)) w[kVectors];
        DABNN_UNROLLED(v, kVectors) w[v] = Dot::load_weights(weights + v * V::kLanes * kUnitBytes);
        DABNN_UNROLLED(r, kRows) {
          const auto x = Dot::broadcast(load_unaligned<std::int32_t>(rows[r] + at));
          DABNN_UNROLLED(v, kVectors) Dot::accumulate(sums[r][v], x, w[v]);
        }
        weights += kChannels * kUnitBytes;
      } while ((at += kUnitBytes) != end);
    } while (++run != task.runs + task.run_count);
    Tile<V, kRows, kVectors> totals;
    DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) {
      totals[r][v] = Dot::total(sums[r][v], task.whole_addends() + v * V::kLanes);
    }
    finish_tile<V>(totals, e, pixel);
  }
};

}  // namespace dabnn::kernels
