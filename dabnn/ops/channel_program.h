#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph.h"

namespace dabnn {

// Bit c is (x >= threshold[c]) != inverted[c].
struct Thresholds {
  std::vector<float> threshold;
  std::vector<std::uint8_t> inverted;

  bool operator==(const Thresholds&) const = default;
};

// A chain of element-wise operators, folded into the stages of kernels::Epilogue. A stage whose
// lists are empty is left out. Each `absorb` returns false, having changed nothing, if the operator
// can't follow what is there.
class ChannelProgram {
 public:
  struct Stage {
    std::vector<float> scale;
    std::vector<float> bias;
    std::vector<float> low;
    std::vector<float> high;
  };

  ChannelProgram() = default;
  explicit ChannelProgram(std::size_t channel_count) : channels(channel_count) {}
  // Starts with a convolution's own scale and bias.
  explicit ChannelProgram(const Conv& conv);

  bool absorb(const Unary& op);
  // `constant` is the second operand, or the first if `reversed`.
  bool absorb(const Combine& op, const std::vector<float>& constant, bool reversed);
  bool absorb_shortcut();

  bool is_empty() const { return position_ == Position::kStart; }
  bool only_scales() const { return position_ <= Position::kScale; }

  std::size_t channels = 0;
  Stage first;
  std::vector<float> slope;
  Stage last;
  // Applied to the stored output while it is in the cache. No bits can follow it.
  std::optional<Unary> function;

 private:
  enum class Position : std::uint8_t {
    kStart,
    kScale,
    kClamp,
    kShortcut,
    kSlope,
    kLastScale,
    kLastClamp,
    kFunction
  };

  bool absorb_scale(const std::vector<float>& factor, const std::vector<float>& term);
  bool absorb_clamp(const std::vector<float>& low, const std::vector<float>& high);
  std::vector<float> filled(float value) const { return std::vector<float>(channels, value); }

  Position position_ = Position::kStart;
};

}  // namespace dabnn
