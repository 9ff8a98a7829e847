#include "shape.h"

#include <algorithm>
#include <numeric>

#include "errors.h"
#include "memory_budget.h"

namespace dabnn {

Status check_limits(const Shape& shape, const Limits& limits) {
  DABNN_RETURN_IF_ERROR(check_limit("a tensor's rank of ", shape.size(),
                                    std::min<std::uint64_t>(limits.rank, kMaxRank), "rank"));
  const auto most =
      static_cast<std::int64_t>(std::min<std::uint64_t>(limits.tensor_elements, kMaxElements));
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) return invalid_model("shape ", shape, " has a negative size");
    if (size > most / count) {
      return {StatusCode::kResourceExhausted,
              text("shape ", shape, " is over the limit of ", most, " elements (tensor_elements)")};
    }
    count *= std::max<std::int64_t>(size, 1);
  }
  return {};
}

std::size_t element_count(const Shape& shape) { return outer_count(shape, shape.size()); }

std::size_t outer_count(const Shape& shape, std::size_t axis) {
  std::size_t count = 1;
  for (std::size_t i = 0; i < axis; ++i) count *= shape[i];
  return count;
}

std::size_t inner_count(const Shape& shape, std::size_t axis) {
  std::size_t count = 1;
  for (std::size_t i = axis + 1; i < shape.size(); ++i) count *= shape[i];
  return count;
}

std::size_t channel_count(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape result = with_rank(a, b.size());
  const Shape other = with_rank(b, a.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (result[i] == 1) {
      result[i] = other[i];
    } else if (other[i] != 1 && other[i] != result[i]) {
      return std::nullopt;
    }
  }
  return result;
}

Shape with_rank(Shape shape, std::size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Shape plain_order(std::size_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Shape inverse_order(const Shape& order) {
  Shape inverse(order.size());
  for (std::int64_t i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

bool is_order(const Shape& order, std::size_t rank) {
  return order.size() == rank && std::ranges::is_permutation(order, plain_order(rank));
}

Shape permuted(const Shape& values, const Shape& order) {
  Shape result;
  for (const std::int64_t axis : order) result.push_back(values[axis]);
  return result;
}

bool keeps_element_order(const Shape& shape, const Shape& order) {
  std::int64_t last = -1;
  for (const std::int64_t axis : order) {
    if (shape[axis] == 1) continue;
    if (axis < last) return false;
    last = axis;
  }
  return true;
}

}  // namespace dabnn
