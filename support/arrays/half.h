// Widens IEEE 754's 16-bit floats, which .npy and ONNX files may hold and C++20 has no type for.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace dabnn {

// Decodes an IEEE 754 half-precision number.
inline float half_to_float(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) {
    size = fraction == 0 ? std::numeric_limits<float>::infinity()
                         : std::numeric_limits<float>::quiet_NaN();
  }
  return (bits >> 15) != 0 ? -size : size;
}

}  // namespace dabnn
