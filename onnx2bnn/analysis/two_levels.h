// Recognizes binarized weights. ONNX stores them as floats, scaled, shifted and with the rounding
// of training's estimator, so they are known only by having two values in each filter.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "operators.h"

namespace dabnn::converter {

// Weights as scale * (±1 + offset), with a scale and an offset for each filter.
struct TwoLevelWeights {
  std::vector<std::uint8_t> bits;
  std::vector<float> scale;
  std::vector<float> offset;  // empty if all are 0

  // Replaces the convolution's float weights.
  void move_into(Conv& conv) &&;
};

// What the weights multiply, which decides how far each may be from its level.
enum class Multiplied : std::uint8_t {
  // All have one size, so an error counts against the filter's largest weight.
  kBits,
  // A small weight may meet a huge value, so its error counts against the weight itself.
  kFloats,
  // The sums must be exact, so the levels must be too.
  kIntegers,
};

// Returns nothing unless every filter has two values, up to an estimator's rounding. Each weight is
// first multiplied by its input channel's entry of `gains`, if there are any.
std::optional<TwoLevelWeights> find_two_levels(const Conv& conv, Multiplied input,
                                               std::span<const double> gains = {});

// Whether they would have two values but for exact zeros, which Sign leaves as they are.
bool is_two_level_but_for_zeros(const Conv& conv);

}  // namespace dabnn::converter
