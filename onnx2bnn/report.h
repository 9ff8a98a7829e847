// The table that ends a conversion. For each layer that multiplies, it tells the user how the layer
// runs, why it isn't binary, and what its weights take.
#pragma once

#include <string>
#include <vector>

#include "convert.h"

namespace dabnn::converter {

struct LayerReport {
  std::string name;
  std::string kind;
  std::string runs_as;  // "binary", "int8" or "float"
  std::string weights;  // "bits", "int8" or "float"; empty if it has none
  std::uint64_t float_bytes = 0;
  std::uint64_t stored_bytes = 0;
  std::string why;
};

// The layers that multiply.
std::vector<LayerReport> report_layers(const Graph& graph);

// A table of the layers, how each runs and why, and the sizes before and after.
std::string format_report(const Conversion& conversion);

}  // namespace dabnn::converter
