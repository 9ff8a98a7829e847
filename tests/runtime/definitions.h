// Every operator as operators.h defines it, one output value at a time. This is the tests' oracle,
// so it uses none of the product's arithmetic: not its kernels, and not common/reference.
#pragma once

#include <vector>

#include "operators.h"

namespace dabnn::test {

struct Array {
  float at(const Shape& index) const;  // it broadcasts

  Shape shape;
  std::vector<float> values;
};

Array compute_by_definition(const Op& op, const std::vector<Array>& inputs, const Shape& shape);

}  // namespace dabnn::test
