// Whole-number arithmetic on sizes. These are forced inline because kernels use them, and a copy
// compiled for one instruction set must never stand in for another's.
#pragma once

#include <cstdint>

namespace dabnn {

// A float holds every integer up to this size.
constexpr std::int32_t kMaxExactInteger = 1 << 24;

template <class T>
[[gnu::always_inline]] constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
[[gnu::always_inline]] constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace dabnn
