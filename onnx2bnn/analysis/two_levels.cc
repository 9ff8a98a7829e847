#include "analysis/two_levels.h"

#include <algorithm>
#include <cmath>

#include "analysis/staircase.h"

namespace dabnn::converter {

void TwoLevelWeights::move_into(Conv& conv) && {
  conv.weight_type = WeightType::kBit;
  conv.float_weights = std::vector<float>();
  conv.packed_weights = std::move(bits);
  conv.weight_offset = std::move(offset);
  for (std::size_t o = 0; o < scale.size(); ++o) conv.scale[o] *= scale[o];
}

std::optional<TwoLevelWeights> find_two_levels(const Conv& conv, std::span<const double> gains) {
  const std::size_t count = conv.float_weights.size() / conv.outputs;
  const std::size_t depth = count / conv.window.taps();
  TwoLevelWeights result{
      std::vector<std::uint8_t>(divide_up<std::size_t>(conv.float_weights.size(), 8))};
  std::vector<double> filter(count);
  for (std::size_t o = 0, at = 0; o < static_cast<std::size_t>(conv.outputs); ++o) {
    const std::size_t first_channel = o / (conv.outputs / conv.groups) * depth;
    for (std::size_t i = 0; i < count; ++i) {
      filter[i] = conv.float_weights[o * count + i] *
                  (gains.empty() ? 1 : gains[first_channel + i % depth]);
    }
    auto [low, high] = std::ranges::minmax(filter);
    const double size = std::max(-low, high);
    const bool symmetric = same_level(low, -high, size) || same_level(low, high, size);
    const double middle = symmetric ? 0 : (low + high) / 2;
    double distances = 0;
    for (const double w : filter) {
      if (!std::isfinite(w) || (!same_level(w, low, size) && !same_level(w, high, size)))
        return std::nullopt;
      result.bits[at / 8] |= (w > middle ? 1 : 0) << at % 8;
      distances += std::abs(w - middle);
      ++at;
    }
    const double half = symmetric ? distances / static_cast<double>(count) : (high - low) / 2;
    result.scale.push_back(static_cast<float>(half));
    result.offset.push_back(symmetric ? 0 : static_cast<float>(middle / half));
  }
  if (std::ranges::count(result.offset, 0.0F) == conv.outputs) result.offset.clear();
  return result;
}

bool is_two_level_but_for_zeros(const Conv& conv) {
  const std::size_t count = conv.float_weights.size() / conv.outputs;
  for (std::size_t first = 0; first < conv.float_weights.size(); first += count) {
    const auto filter = std::span(conv.float_weights).subspan(first, count);
    const auto [low, high] = std::ranges::minmax(filter);
    const double size = std::max(-low, high);
    if (!std::ranges::all_of(
            filter, [&](float w) { return w == 0 || same_level(std::abs(w), size, size); }))
      return false;
  }
  return true;
}

}  // namespace dabnn::converter
