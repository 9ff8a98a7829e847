#include "analysis/biases.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

namespace dabnn::converter {

bool BiasRange::overlaps(BiasRange other) const {
  return std::max(first, other.first) <= std::min(last, other.last);
}

BiasRange BiasRange::joined(BiasRange other) const {
  return {std::min(first, other.first), std::max(last, other.last)};
}

bool is_round(float x) { return x * kRoundDivisions == std::floor(x * kRoundDivisions); }

BiasRange BiasNumbers::number(std::span<const float> values) {
  // That many are enough to recognize a large table by.
  constexpr std::size_t kMostValues = 4096;
  // A float's mantissa outlasts negating, doubling and halving.
  constexpr std::uint32_t kMantissa = (1 << 23) - 1;
  std::set<std::uint32_t> mantissas;
  for (const float value : values.first(std::min(values.size(), kMostValues))) {
    if (!is_round(value)) mantissas.insert(std::bit_cast<std::uint32_t>(value) & kMantissa);
  }
  if (mantissas.empty()) return {};

  std::map<std::uint32_t, std::size_t> shared;
  for (const std::uint32_t mantissa : mantissas) {
    if (const auto found = owners_.find(mantissa); found != owners_.end()) ++shared[found->second];
  }
  // Long lists share a value or two by chance, but not a quarter of them.
  BiasRange range;
  for (const auto& [bias, count] : shared) {
    if (4 * count >= std::min(mantissas.size(), sizes_[bias])) range = range.joined({bias, bias});
  }
  if (range.empty()) {
    range.first = range.last = static_cast<std::uint32_t>(sizes_.size());
    sizes_.push_back(mantissas.size());
  }
  for (const std::uint32_t mantissa : mantissas) owners_.emplace(mantissa, range.last);
  return range;
}

}  // namespace dabnn::converter
