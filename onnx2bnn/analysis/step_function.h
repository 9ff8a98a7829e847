#pragma once

#include <optional>
#include <vector>

#include "analysis/facts.h"
#include "analysis/region.h"

namespace dabnn::converter {

// `below` under `threshold`, `between` from there to `upper`, and `above` from there on.
struct StepFunction {
  float threshold = 0;
  float upper = 0;
  float below = 0;
  float between = 0;
  float above = 0;
  float border = 0;  // the value in a form's padding

  bool has_three_levels() const { return upper > threshold; }
  bool rises() const {
    return below <= above && (!has_three_levels() || (below <= between && between <= above));
  }
  bool operator==(const StepFunction&) const = default;
};

// Says that a tensor is a step function of `source`, padded with a border if `pad` is set.
struct StepForm {
  TensorId source = 0;
  std::optional<std::size_t> axis;  // there is a step for each position along it, or else just one
  std::vector<StepFunction> steps;
  std::optional<Pad> pad;

  const StepFunction& at(std::size_t channel) const { return steps[axis ? channel : 0]; }
  bool has_three_levels() const;
  // Drops the axis if all steps are the same.
  void simplify();
};

// Whether two levels differ by no more than an estimator's rounding, on values of about `size`.
bool same_level(double a, double b, double size);

// Returns the region's form if it is proved to be a step. `facts` are those of its source.
std::optional<StepForm> prove_step(const Region& region, const Facts& facts);

// Returns the step that maps each of `levels` to itself, if there are three at most.
std::optional<StepFunction> step_onto(std::vector<float> levels);

// Returns the form of `tensor` as a step of itself, given that `form` describes it. This holds
// wherever its values move, at the price of computing them as floats first.
std::optional<StepForm> as_own_source(TensorId tensor, StepForm form);

}  // namespace dabnn::converter
