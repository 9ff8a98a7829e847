#pragma once

#include <map>

#include "analysis/step_function.h"

namespace dabnn::converter {

using StepForms = std::map<TensorId, StepForm>;

// Finds the tensors that are step functions of another, by what their nodes compute rather than by
// how they are spelled. No node is changed, so whatever reads floats still gets the same ones.
// Where values move after a step, nodes are added that move the step's source instead.
StepForms find_steps(Graph& graph);

// Returns the form of a moving node's output, given its inputs'. It may add nodes to `graph`.
std::optional<StepForm> move_steps(Graph& graph, const Node& node, const StepForms& forms);

}  // namespace dabnn::converter
