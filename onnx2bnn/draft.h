#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph.h"

namespace dabnn::converter {

// The values that a DequantizeLinear can give: scale * (q - zero_point), for q in int8. A uint8 is
// shifted down by 128. The lists have one entry, or one for each channel.
struct Grid {
  std::vector<double> scales;
  std::vector<double> zero_points;
};

struct QuantizedOperands {
  Grid input;
  Grid weights;
};

// A graph on its way from ONNX to a file. Passes may leave unused nodes, and may append nodes out
// of order; `tidy` deals with both.
struct Draft {
  Graph graph;
  // The convolutions, by output, whose input and weights both come from DequantizeLinear.
  std::map<TensorId, QuantizedOperands> quantized;
  // The tensors that ONNX reads or outputs as integers, which must therefore be exact. One that is
  // only cast to a float may be rounded.
  std::set<TensorId> integers;
  std::vector<std::string> warnings;
};

}  // namespace dabnn::converter
