// What the numbers in a classifier's output are. The values can't tell: logits may happen to lie
// between 0 and 1, and quantized probabilities don't add up to 1. So this follows the graph from
// each Softmax or Sigmoid, through the reshaping, rounding and averaging that exports put after it.
#pragma once

#include "graph.h"

namespace dabnn::command {

struct ScoreMeaning {
  enum class Kind : std::uint8_t { kLogits, kProbabilities, kClasses };

  // Undoes a scaling, as to per cent or to a quantizer's codes.
  double unscaled(double score) const { return (score - zero) / (one - zero); }
  bool operator==(const ScoreMeaning&) const = default;

  Kind kind = Kind::kLogits;
  // The scores that stand for a logit or a probability of 0, and of 1.
  double zero = 0;
  double one = 1;
};

// Of the graph's first output.
ScoreMeaning find_score_meaning(const Graph& graph);

}  // namespace dabnn::command
