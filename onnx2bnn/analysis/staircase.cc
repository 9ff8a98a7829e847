#include "analysis/staircase.h"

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
                            Staircase& staircase) {
  const auto is = [&](float level, float x) {
    return std::abs(region.evaluate(channel, x) - level) <=
           1e-3 * std::abs(staircase.above - staircase.below);
  };
  const auto margin = [](float x) { return 1e-3F * std::max(std::abs(x), 1.0F); };
  const float low = std::max(staircase.threshold - margin(staircase.threshold), lowest);
  const float high = std::min(staircase.upper + margin(staircase.upper), kLargest);
  if (!is(staircase.below, low) || !is(staircase.above, high)) return;
  const float threshold = first_float(low, high, [&](float x) { return !is(staircase.below, x); });
  const float upper = first_float(low, high, [&](float x) { return is(staircase.above, x); });
  if (upper < threshold) return;
  if (!staircase.has_three_levels() && upper > threshold)
    staircase.between = region.evaluate(channel, threshold);
  staircase.threshold = threshold;
  staircase.upper = upper;
}

std::optional<Staircase> prove_channel(const Region& region, std::size_t channel,
                                       const TieAnalysis& ties) {
  const float lowest = ties.nonnegative ? 0 : -kLargest;
  const auto pieces = constant_pieces(region, channel, lowest);
  if (!pieces) return std::nullopt;
  const std::vector<Piece> levels = merge_levels(*pieces);
  const auto below = static_cast<float>(levels.front().value);
  const auto above = static_cast<float>(levels.back().value);
  if (levels.size() > 3 || !std::isfinite(below) || !std::isfinite(above)) return std::nullopt;
  if (levels.size() == 1) return Staircase{.below = below, .between = below, .above = below};
  if (same_level(below, above, std::abs(above))) return std::nullopt;  // a bump

  Staircase staircase{levels[1].first, levels.back().first, below,
                      static_cast<float>(levels[1].value), above};
  // A zone that is more than a point is there by design, as in a two-bit quantizer.
  const bool has_zone =
      staircase.has_three_levels() && float_before(staircase.upper) - staircase.threshold > 1e-12F;
  match_float_arithmetic(region, channel, lowest, staircase);
  const auto filter = region.axis_is_last ? std::optional(channel) : std::nullopt;
  if (!has_zone && !ties.can_hit(staircase.threshold, staircase.upper, filter)) {
    (above > below ? staircase.upper : staircase.threshold) =
        above > below ? staircase.threshold : staircase.upper;
  }
  if (!staircase.has_three_levels()) staircase.between = above;
  return staircase;
}

}  // namespace

bool same_level(double a, double b, double size) { return std::abs(a - b) <= 1e-5 * size; }

bool StaircaseForm::has_three_levels() const {
  return std::ranges::any_of(staircases, &Staircase::has_three_levels);
}

void StaircaseForm::simplify() {
  if (std::ranges::count(staircases, staircases[0]) != std::ssize(staircases)) return;
  axis.reset();
  staircases.resize(1);
}

std::optional<StaircaseForm> prove_staircase(const Region& region, const TieAnalysis& ties) {
  if (!region.can_jump()) return std::nullopt;
  StaircaseForm form{region.source, region.axis};
  for (std::size_t channel = 0; channel < region.channels; ++channel) {
    const auto staircase = prove_channel(region, channel, ties);
    if (!staircase) return std::nullopt;
    form.staircases.push_back(*staircase);
  }
  form.simplify();
  return form;
}

std::optional<Staircase> staircase_onto(std::vector<float> levels) {
  if (!std::ranges::all_of(levels, [](float x) { return std::isfinite(x); })) return std::nullopt;
  std::ranges::sort(levels);
  const double size = std::max(-levels.front(), levels.back());
  levels.erase(std::unique(levels.begin(), levels.end(),
                           [&](float a, float b) { return same_level(a, b, size); }),
               levels.end());
  if (levels.size() > 3) return std::nullopt;
  if (levels.size() == 1) levels.push_back(levels[0]);
  return Staircase{(levels[0] + levels[1]) / 2, (levels[levels.size() - 2] + levels.back()) / 2,
                   levels[0], levels[1], levels.back()};
}

std::optional<StaircaseForm> as_own_source(TensorId tensor, StaircaseForm form) {
  std::vector<float> everywhere;
  for (Staircase& staircase : form.staircases) {
    std::vector<float> levels{staircase.below, staircase.above};
    if (staircase.has_three_levels()) levels.push_back(staircase.between);
    if (form.pad) levels.push_back(staircase.border);
    const auto own = staircase_onto(levels);
    if (!own) return std::nullopt;
    staircase = *own;
    everywhere.insert(everywhere.end(), levels.begin(), levels.end());
  }
  // One staircase for all positions is better, unless it takes a third level that none of them
  // needs.
  const auto common = staircase_onto(everywhere);
  if (common && common->has_three_levels() == form.has_three_levels()) form.staircases = {*common};
  form.source = tensor;
  form.pad.reset();
  form.simplify();
  return form;
}

}  // namespace dabnn::converter
