// NumPy's .npy files.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dabnn/status.h"
#include "dabnn/tensor.h"
#include "shape.h"

namespace dabnn {

struct Array {
  Shape shape;
  std::vector<float> values;  // row-major
};

// Takes floats, integers and booleans of any width, byte order and memory order.
Result<Array> parse_npy(std::span<const std::uint8_t> bytes);
Result<Array> read_npy(const std::string& path);

// What comes before the row-major values in a file.
std::string npy_header(ElementType type, const Shape& shape);

}  // namespace dabnn
