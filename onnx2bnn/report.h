#pragma once

#include <string>
#include <vector>

#include "convert.h"

namespace dabnn::converter {

// A table of the layers, how each runs and why, and the sizes before and after.
std::string format_report(const Conversion& conversion);

// What probably went wrong in the export, if anything.
std::vector<std::string> find_warnings(const Graph& graph);

}  // namespace dabnn::converter
