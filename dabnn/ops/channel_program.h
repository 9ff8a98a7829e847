// A chain of element-wise operators, folded into the stages of a kernel's epilogue: scale and bias,
// clamp, shortcut, PReLU's slope, a second scale and clamp, and one function such as a sigmoid.
// Batch norm, ReLU and the like then cost no pass over memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "operators.h"

namespace dabnn {

// A stage whose lists are empty is left out. A program of one channel is for any number of them.
// Each `absorb` returns false, having changed nothing, if the operator can't follow what is there.
class ChannelProgram {
 public:
  struct Stage {
    std::vector<float> scale;
    std::vector<float> bias;
    std::vector<float> low;
    std::vector<float> high;
  };

  static constexpr std::uint64_t kLists = 9;

  explicit ChannelProgram(std::size_t channel_count) : channels(channel_count) {}
  // Starts with a product's own scale and bias.
  ChannelProgram(const std::vector<float>& scale, const std::vector<float>& bias);

  bool absorb(const Unary& op);
  // `constant` is the second operand, or the first if `reversed`.
  bool absorb(const Combine& op, const std::vector<float>& constant, bool reversed);
  bool absorb_shortcut();

  // What it holds when every stage is in use.
  std::uint64_t most_bytes() const { return kLists * channels * sizeof(float); }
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
