// Draws a model's layers as they run here, in Graphviz's DOT language. It shows what fusion did,
// and where tensors travel as packed bits or fall back to floats.
//
// Nodes are known by their numbers, so a model's own texts appear only inside quoted labels.
#pragma once

#include <string>

#include "dabnn/model.h"

namespace dabnn::command {

std::string to_dot(const Model& model);

}  // namespace dabnn::command
