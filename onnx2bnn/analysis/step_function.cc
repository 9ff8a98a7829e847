#include "analysis/step_function.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/float_order.h"
#include "analysis/piecewise.h"

namespace dabnn::converter {
namespace {

constexpr float kLargest = std::numeric_limits<float>::max();

std::vector<Piece> merge_levels(const std::vector<Piece>& pieces) {
  const double size = std::max(std::abs(pieces.front().value), std::abs(pieces.back().value));
  std::vector<Piece> merged;
  for (const Piece& piece : pieces) {
    if (merged.empty() || !same_level(merged.back().value, piece.value, size))
      merged.push_back(piece);
  }
  return merged;
}

// Exact arithmetic gave the thresholds. In floats, the nodes can switch a few floats away, and
// where the source really takes such values (as pixels do), the ONNX file's answer is the float
// one.
void match_float_arithmetic(const Region& region, std::size_t channel, float lowest,
                            StepFunction& step) {
  const auto is = [&](float level, float x) {
    return std::abs(region.evaluate(channel, x) - level) <=
           1e-3 * std::abs(step.above - step.below);
  };
  const auto margin = [](float x) { return 1e-3F * std::max(std::abs(x), 1.0F); };
  const float low = std::max(step.threshold - margin(step.threshold), lowest);
  const float high = std::min(step.upper + margin(step.upper), kLargest);
  if (!is(step.below, low) || !is(step.above, high)) return;
  const float threshold = first_float(low, high, [&](float x) { return !is(step.below, x); });
  const float upper = first_float(low, high, [&](float x) { return is(step.above, x); });
  if (upper < threshold) return;
  if (!step.has_three_levels() && upper > threshold)
    step.between = region.evaluate(channel, threshold);
  step.threshold = threshold;
  step.upper = upper;
}

std::optional<StepFunction> prove_channel(const Region& region, std::size_t channel,
                                          const Facts& facts) {
  const float lowest = facts.nonnegative ? 0 : -kLargest;
  const auto pieces = constant_pieces(region, channel, lowest);
  if (!pieces) return std::nullopt;
  const std::vector<Piece> levels = merge_levels(*pieces);
  const auto below = static_cast<float>(levels.front().value);
  const auto above = static_cast<float>(levels.back().value);
  if (levels.size() > 3 || !std::isfinite(below) || !std::isfinite(above)) return std::nullopt;
  if (levels.size() == 1) return StepFunction{.below = below, .between = below, .above = below};
  if (same_level(below, above, std::abs(above))) return std::nullopt;  // a bump

  StepFunction step{levels[1].first, levels.back().first, below,
                    static_cast<float>(levels[1].value), above};
  // A zone that is more than a point is there by design, as in a two-bit quantizer.
  const bool has_zone =
      step.has_three_levels() && float_before(step.upper) - step.threshold > 1e-12F;
  match_float_arithmetic(region, channel, lowest, step);
  if (!has_zone && !facts.can_hit(step.threshold, step.upper)) {
    (above > below ? step.upper : step.threshold) = above > below ? step.threshold : step.upper;
  }
  if (!step.has_three_levels()) step.between = above;
  return step;
}

}  // namespace

bool same_level(double a, double b, double size) { return std::abs(a - b) <= 1e-5 * size; }

bool StepForm::has_three_levels() const {
  return std::ranges::any_of(steps, &StepFunction::has_three_levels);
}

void StepForm::simplify() {
  if (std::ranges::count(steps, steps[0]) != std::ssize(steps)) return;
  axis.reset();
  steps.resize(1);
}

std::optional<StepForm> prove_step(const Region& region, const Facts& facts) {
  if (!region.can_jump()) return std::nullopt;
  StepForm form{region.source, region.axis};
  for (std::size_t channel = 0; channel < region.channels; ++channel) {
    const auto step = prove_channel(region, channel, facts);
    if (!step) return std::nullopt;
    form.steps.push_back(*step);
  }
  form.simplify();
  return form;
}

std::optional<StepFunction> step_onto(std::vector<float> levels) {
  if (!std::ranges::all_of(levels, [](float x) { return std::isfinite(x); })) return std::nullopt;
  std::ranges::sort(levels);
  const double size = std::max(-levels.front(), levels.back());
  levels.erase(std::unique(levels.begin(), levels.end(),
                           [&](float a, float b) { return same_level(a, b, size); }),
               levels.end());
  if (levels.size() > 3) return std::nullopt;
  if (levels.size() == 1) levels.push_back(levels[0]);
  return StepFunction{(levels[0] + levels[1]) / 2, (levels[levels.size() - 2] + levels.back()) / 2,
                      levels[0], levels[1], levels.back()};
}

std::optional<StepForm> as_own_source(TensorId tensor, StepForm form) {
  std::vector<float> everywhere;
  for (StepFunction& step : form.steps) {
    std::vector<float> levels{step.below, step.above};
    if (step.has_three_levels()) levels.push_back(step.between);
    if (form.pad) levels.push_back(step.border);
    const auto own = step_onto(levels);
    if (!own) return std::nullopt;
    step = *own;
    everywhere.insert(everywhere.end(), levels.begin(), levels.end());
  }
  // One step for all positions is better, unless it takes a third level that none of them needs.
  const auto common = step_onto(everywhere);
  if (common && common->has_three_levels() == form.has_three_levels()) form.steps = {*common};
  form.source = tensor;
  form.pad.reset();
  form.simplify();
  return form;
}

}  // namespace dabnn::converter
