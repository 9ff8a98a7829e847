#pragma once

#include "dabnn/status.h"
#include "graph.h"

namespace dabnn {

// Checks that every tensor is defined once before it is read, and that all shapes, attributes and
// data agree. The runtime trusts a graph that passes.
Status validate(const Graph& graph);

}  // namespace dabnn
