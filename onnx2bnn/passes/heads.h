// A stack of matrices, such as attention's heads, can be multiplied one matrix at a time. That lets
// each have a binarizer and a scale of its own, where one MatMul has a single one for all.
#pragma once

#include <string>

#include "graph.h"

namespace dabnn::converter {

// Adds nodes that give position `head` along `axis` of `stack`, and leave that axis with size 1.
// `links` must know `stack`, but need not know the nodes that were added since.
TensorId take_head(Graph& graph, const Links& links, const std::string& name, TensorId stack,
                   std::size_t axis, std::int64_t head);

}  // namespace dabnn::converter
