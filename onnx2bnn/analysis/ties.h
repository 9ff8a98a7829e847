// What is known of a tensor's values, whatever the input. It decides whether a value can really sit
// exactly on a threshold, where ONNX's Sign gives 0.
//
// A doubt costs a little speed and never an answer: the layer then looks for such values at run
// time.
#pragma once

#include <vector>

#include "graph.h"

namespace dabnn::converter {

struct TieAnalysis {
  enum class Hits : std::uint8_t {
    kNothing,   // a sum with an arbitrary constant in it: only a rounding accident hits a threshold
    kRound,     // it can be exactly 0 or another round number, as ReLUs and integer sums are
    kAnything,  // the caller chooses it, or nothing is known
  };

  Hits hits = Hits::kAnything;
  bool nonnegative = false;
  // It holds a new sum or constant that nothing else has seen, so no other tensor is its opposite.
  bool fresh = false;

  // Whether a value in [low, high) would be more than an accident.
  bool can_hit(float low, float high) const;
};

// By tensor.
std::vector<TieAnalysis> analyze_ties(const Graph& graph, const Links& links);

}  // namespace dabnn::converter
