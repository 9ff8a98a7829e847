// How large a tensor's values can get, whatever the input. It proves that integer arithmetic stays
// below 2^24, where floats compute it exactly.
#pragma once

#include <span>

#include "graph.h"

namespace dabnn::converter {

// Up to this size, a float holds every integer.
constexpr double kLargestExactInteger = 1 << 24;

// These return a size that no value exceeds, or infinity if there is none that we can prove.
double bound_of(std::span<const float> values);
double bound_of(ElementType input_type);
// `bounds` has those of earlier tensors. For a sum, it holds for the partial sums too.
double bound_of(const Graph& graph, const Node& node, const std::vector<double>& bounds);

}  // namespace dabnn::converter
