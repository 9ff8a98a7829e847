#include "import/value.h"

#include <algorithm>
#include <cmath>

namespace dabnn::converter {

std::int32_t Value::stored_axis(std::int64_t axis) const {
  return static_cast<std::int32_t>(std::ranges::find(order, axis) - order.begin());
}

Value make_constant(Shape shape, std::vector<double> values, ElementType type) {
  if (type == ElementType::kFloat32) {
    for (double& value : values) value = static_cast<float>(value);
  }
  Shape order = plain_order(shape.size());
  return {.type = type,
          .shape = std::move(shape),
          .constant = std::make_shared<const std::vector<double>>(std::move(values)),
          .order = std::move(order)};
}

Value make_scalar(double value) { return make_constant({}, {value}); }

Value make_integer(double value) { return make_constant({}, {value}, ElementType::kInt64); }

Value make_indices(const Shape& values) {
  return make_constant({std::ssize(values)}, {values.begin(), values.end()}, ElementType::kInt64);
}

Value with_type(Value value, ElementType type) {
  value.type = type;
  return value;
}

std::int64_t to_integer(double value) {
  constexpr double kFar = 1e15;
  return std::isnan(value) ? 0 : static_cast<std::int64_t>(std::clamp(value, -kFar, kFar));
}

}  // namespace dabnn::converter
