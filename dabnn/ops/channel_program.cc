#include "channel_program.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "scalar_math.h"

namespace dabnn {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

ChannelProgram::ChannelProgram(const std::vector<float>& scale, const std::vector<float>& bias)
    : channels(scale.size()), first{scale, bias}, position_(Position::kScale) {}

bool ChannelProgram::absorb(const Unary& op) {
  if (position_ == Position::kFunction) return false;
  if (op.kind == UnaryKind::kClip) return absorb_clamp(filled(op.alpha), filled(op.beta));
  if (position_ == Position::kStart) return false;
  function = op;
  position_ = Position::kFunction;
  return true;
}

bool ChannelProgram::absorb(const Combine& op, const std::vector<float>& constant, bool reversed) {
  if (!std::ranges::all_of(constant, [](float x) { return std::isfinite(x); })) return false;
  switch (op.kind) {
    case CombineKind::kAdd:
      return absorb_scale(filled(1), constant);
    case CombineKind::kMul:
      return absorb_scale(constant, filled(0));
    case CombineKind::kMax:
      return absorb_clamp(constant, filled(kInfinity));
    case CombineKind::kMin:
      return absorb_clamp(filled(-kInfinity), constant);
    case CombineKind::kSub: {
      if (reversed) return absorb_scale(filled(-1), constant);
      std::vector<float> negated = constant;
      for (float& x : negated) x = -x;
      return absorb_scale(filled(1), negated);
    }
    case CombineKind::kPRelu:
      if (reversed || position_ >= Position::kSlope) return false;
      slope = constant;
      position_ = Position::kSlope;
      return true;
    default:
      return false;
  }
}

bool ChannelProgram::absorb_shortcut() {
  if (position_ >= Position::kShortcut) return false;
  position_ = Position::kShortcut;
  return true;
}

bool ChannelProgram::absorb_scale(const std::vector<float>& factor,
                                  const std::vector<float>& term) {
  if (position_ == Position::kFunction) return false;
  // A plain sum can go in before the shortcut, where it costs nothing.
  const bool early =
      position_ < Position::kShortcut ||
      (position_ == Position::kShortcut && !first.scale.empty() && factor == filled(1));
  Stage& stage = early ? first : last;
  if (stage.scale.empty()) {
    stage.scale = filled(1);
    stage.bias = filled(0);
  }
  for (std::size_t c = 0; c < channels; ++c) {
    stage.scale[c] *= factor[c];
    stage.bias[c] = stage.bias[c] * factor[c] + term[c];
    if (stage.low.empty()) continue;
    // A clamp that came earlier now comes later, with its bounds mapped.
    const auto map = [&](float bound) {
      return factor[c] == 0 ? term[c] : bound * factor[c] + term[c];
    };
    const float a = map(stage.low[c]);
    const float b = map(stage.high[c]);
    stage.low[c] = std::min(a, b);
    stage.high[c] = std::max(a, b);
  }
  position_ = std::max(position_, early ? Position::kScale : Position::kLastScale);
  return true;
}

bool ChannelProgram::absorb_clamp(const std::vector<float>& low, const std::vector<float>& high) {
  if (position_ == Position::kFunction) return false;
  const bool early = position_ < Position::kShortcut;
  Stage& stage = early ? first : last;
  if (stage.low.empty()) {
    stage.low = filled(-kInfinity);
    stage.high = filled(kInfinity);
  }
  for (std::size_t c = 0; c < channels; ++c) {
    stage.low[c] = clip(stage.low[c], low[c], high[c]);
    stage.high[c] = clip(stage.high[c], low[c], high[c]);
  }
  position_ = early ? Position::kClamp : Position::kLastClamp;
  return true;
}

}  // namespace dabnn
