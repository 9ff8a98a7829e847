// Tells which of a graph's added constants are the same one, and so could cancel.
//
// A trained bias keeps a sum off zero, unless it is subtracted again, as in f(a) - f(b). Exporters
// copy, slice, negate and halve shared constants, so they are recognized by their values rather
// than by their names. Each new one gets the next number.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace dabnn::converter {

// The biases numbered from `first` to `last`. A range stands in for a set, which would grow with
// the depth of a residual network.
struct BiasRange {
  std::uint32_t first = UINT32_MAX;
  std::uint32_t last = 0;

  bool empty() const { return first > last; }
  bool overlaps(BiasRange other) const;
  BiasRange joined(BiasRange other) const;
};

// Round numbers are the multiples of 1/256. A trained bias is one about once in 100,000.
constexpr double kRoundDivisions = 256;
bool is_round(float x);

class BiasNumbers {
 public:
  // Returns the earlier biases that `values` repeat, or else a new one. Round values are no bias.
  BiasRange number(std::span<const float> values);

 private:
  std::unordered_map<std::uint32_t, std::uint32_t> owners_;  // the first bias with each mantissa
  std::vector<std::size_t> sizes_;                           // how many mantissas each bias has
};

}  // namespace dabnn::converter
