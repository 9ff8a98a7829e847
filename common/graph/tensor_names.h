// Reaching a graph's inner tensors by their ONNX names.
#pragma once

#include <string>
#include <vector>

#include "graph.h"

namespace dabnn {

// Makes each an output, in its ONNX shape and layout, unless it is one already.
Status add_outputs(Graph& graph, const std::vector<std::string>& names);

// For each tensor, its first name, or that of the tensor that it reshapes or transposes, or null.
std::vector<const std::string*> nearest_names(const Graph& graph);

}  // namespace dabnn
