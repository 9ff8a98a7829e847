// A shape lists a tensor's sizes, outermost first. An order lists its axes, for a transposition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "arithmetic.h"
#include "dabnn/limits.h"
#include "dabnn/status.h"

namespace dabnn {

using Shape = std::vector<std::int64_t>;

constexpr std::size_t kMaxRank = Limits().rank;
// A gigabyte of floats: offsets within a tensor fit 32 bits, and products of two sizes fit 64.
constexpr std::int64_t kMaxElements = Limits().tensor_elements;

// Refuses negative sizes, and shapes over the limits. Other functions assume that it passed.
Status check_limits(const Shape& shape, const Limits& limits = {});

std::size_t element_count(const Shape& shape);
// The product of the sizes before `axis`, and of those after it.
std::size_t outer_count(const Shape& shape, std::size_t axis);
std::size_t inner_count(const Shape& shape, std::size_t axis);
// The last size, or 1 for a scalar.
std::size_t channel_count(const Shape& shape);

// NumPy's broadcasting.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);
// Returns `shape` with sizes of 1 in front, up to `rank`.
Shape with_rank(Shape shape, std::size_t rank);
Shape plain_order(std::size_t rank);
Shape inverse_order(const Shape& order);
// Whether `order` names each of `rank` axes once.
bool is_order(const Shape& order, std::size_t rank);
// Returns `values[order[i]]` for each i.
Shape permuted(const Shape& values, const Shape& order);
// Whether a transposition leaves every element where it is, since it moves only sizes of 1.
bool keeps_element_order(const Shape& shape, const Shape& order);

}  // namespace dabnn
