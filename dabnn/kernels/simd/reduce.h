// Sums, means, maxima and minima for any vector, along rows or down columns.
#pragma once

#include "simd/tile.h"

namespace dabnn::kernels {

// `x` if it beats `best`, which a NaN never does.
template <bool kMost, class T>
DABNN_INLINE T better(T best, T x) {
  return (kMost ? x > best : x < best) ? x : best;
}

template <class V, bool kMost>
DABNN_INLINE float best_of_row(const float* row, std::size_t channels) {
  float best = row[0];
  if (channels < V::kLanes) {
    for (std::size_t at = 1; at < channels; ++at) best = better<kMost>(best, row[at]);
    return best;
  }
  const std::size_t last = channels - V::kLanes;
  auto lanes = better<kMost>(V::splat(best), V::load(row + last));
  for (std::size_t at = 0; at < last; at += V::kLanes)
    lanes = better<kMost>(lanes, V::load(row + at));
  DABNN_UNROLLED(lane, V::kLanes) best = better<kMost, float>(best, lanes[lane]);
  return best;
}

template <class V>
DABNN_INLINE double sum_of_row(const float* row, std::size_t channels) {
  constexpr std::size_t kLanes = V::kLanes;
  using Doubles = typename V::Doubles;  // half as many
  Doubles sums[4] = {};                 // enough to hide an addition's latency
  const auto add = [&](int first_sum, const float* from) {
    Doubles low;
    Doubles high;
    V::widen(V::load(from), low, high);
    sums[first_sum] += low;
    sums[first_sum + 1] += high;
  };
  std::size_t at = 0;
  for (; at + 2 * kLanes <= channels; at += 2 * kLanes) {
    add(0, row + at);
    add(2, row + at + kLanes);
  }
  if (at + kLanes <= channels) {
    add(0, row + at);
    at += kLanes;
  }
  const Doubles all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  double sum = 0;
  for (; at < channels; ++at) sum += row[at];
  DABNN_UNROLLED(lane, V::kLanes / 2) sum += all[lane];
  return sum;
}

template <class V>
void reduce_rows(const ReduceTask& given) {
  const ReduceTask task = given;  // a copy, which the stores can't alias
  const double divisor =
      task.reduction == Reduction::kMean ? static_cast<double>(task.channels) : 1;
  for (std::size_t r = 0; r < task.rows; ++r) {
    const float* row = task.input + r * task.stride;
    if (task.reduction == Reduction::kMax) {
      task.output[r] = best_of_row<V, true>(row, task.channels);
    } else if (task.reduction == Reduction::kMin) {
      task.output[r] = best_of_row<V, false>(row, task.channels);
    } else {
      task.output[r] = static_cast<float>(sum_of_row<V>(row, task.channels) / divisor);
    }
  }
}

// Walks the rows with a short list of results, so that the input is read in order.
template <class Result, class Update, class Total>
DABNN_INLINE void fold_columns(const ReduceTask task, Update update, Total total) {
  constexpr std::size_t kColumns = 256;
  Result results[kColumns];
  for (std::size_t first = 0; first < task.channels; first += kColumns) {
    const std::size_t count = task.channels - first < kColumns ? task.channels - first : kColumns;
    const float* row = task.input + first;
    for (std::size_t c = 0; c < count; ++c) results[c] = row[c];
    std::size_t left = task.rows - 1;
    for (row += task.stride; left >= 4; left -= 4, row += 4 * task.stride) {
      for (std::size_t c = 0; c < count; ++c) {
        Result result = results[c];
        DABNN_UNROLLED(r, 4) result = update(result, row[r * task.stride + c]);
        results[c] = result;
      }
    }
    for (; left > 0; --left, row += task.stride) {
      for (std::size_t c = 0; c < count; ++c) results[c] = update(results[c], row[c]);
    }
    for (std::size_t c = 0; c < count; ++c) task.output[first + c] = total(results[c]);
  }
}

template <class V>
void reduce_columns(const ReduceTask& task) {
  const auto same = [](float x) { return x; };
  const double divisor = task.reduction == Reduction::kMean ? static_cast<double>(task.rows) : 1;
  if (task.reduction == Reduction::kMax) {
    fold_columns<float>(task, [](float best, float x) { return better<true>(best, x); }, same);
  } else if (task.reduction == Reduction::kMin) {
    fold_columns<float>(task, [](float best, float x) { return better<false>(best, x); }, same);
  } else {
    fold_columns<double>(
        task, [](double sum, float x) { return sum + x; },
        [divisor](double sum) { return static_cast<float>(sum / divisor); });
  }
}

}  // namespace dabnn::kernels
