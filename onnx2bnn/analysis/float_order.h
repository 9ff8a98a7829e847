// Treats the floats as a numbered sequence, so that a binary search can find the exact float at
// which a binarizer switches.
#pragma once

#include <bit>
#include <cstdint>

namespace dabnn::converter {

// Numbers the floats in order, with both zeros as 0.
inline std::int64_t float_rank(float x) {
  const auto bits = std::bit_cast<std::int32_t>(x);
  return bits < 0 ? -(bits & INT32_MAX) : bits;
}

inline float float_at(std::int64_t rank) {
  const auto size = std::bit_cast<float>(static_cast<std::int32_t>(rank < 0 ? -rank : rank));
  return rank < 0 ? -size : size;
}

inline float float_before(float x) { return float_at(float_rank(x) - 1); }

// Returns the first float for which `holds`, given that it is false at `low`, true at `high`, and
// changes once in between.
template <class Holds>
float first_float(float low, float high, Holds holds) {
  std::int64_t below = float_rank(low);
  std::int64_t above = float_rank(high);
  while (above - below > 1) {
    const std::int64_t middle = below + (above - below) / 2;
    (holds(float_at(middle)) ? above : below) = middle;
  }
  return float_at(above);
}

}  // namespace dabnn::converter
