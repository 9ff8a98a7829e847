// ONNX files may list nodes out of order, or hold some that no output needs. Import takes its list
// of nodes from here instead.
#pragma once

#include "import/onnx_model.h"

namespace dabnn::converter {

// Returns the nodes that `outputs` depend on, each after those that it reads, and otherwise in the
// file's order. Refuses cycles, and tensors that nothing or several things compute.
std::vector<const OnnxNode*> order_nodes(const OnnxGraph& model,
                                         const std::vector<std::string>& outputs);

}  // namespace dabnn::converter
