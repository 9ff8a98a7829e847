// Warnings about a model that converted rightly, but perhaps is not what its author meant to
// export.
//
// The usual accident is a binarizer that tracing didn't see. Float, few-bit and weight-only binary
// networks are no accident, so the advice needs a layer that looks as if a Sign once stood before
// it.
#pragma once

#include <string>
#include <vector>

#include "graph.h"

namespace dabnn::converter {

// `graph` has been through every pass.
std::vector<std::string> find_warnings(const Graph& graph);

}  // namespace dabnn::converter
