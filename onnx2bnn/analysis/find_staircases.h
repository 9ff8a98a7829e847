// Walks the graph to find every tensor that holds just two or three levels. Those are the inputs
// that a layer can read as bits.
#pragma once

#include <map>

#include "analysis/staircase.h"

namespace dabnn::converter {

using StaircaseForms = std::map<TensorId, StaircaseForm>;

// Finds the tensors that are staircases of another, by what their nodes compute rather than by
// how they are spelled. No node is changed, so whatever reads floats still gets the same ones.
// Where values move after a staircase, nodes are added that move the staircase's source instead.
StaircaseForms find_staircases(Graph& graph);

// Returns the form of a moving node's output, given its inputs'. It may add nodes to `graph`.
std::optional<StaircaseForm> move_staircases(Graph& graph, const Node& node,
                                             const StaircaseForms& forms);

}  // namespace dabnn::converter
