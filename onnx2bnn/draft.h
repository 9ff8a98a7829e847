// What import hands to the passes: the graph, and the facts about the ONNX file that a graph of
// floats can't express, such as which tensors were quantized or were integers.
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

// Stands for a list of values, whatever their order and however often the whole list is repeated.
struct Fingerprint {
  std::uint64_t sum = 0;  // of the values' hashes
  std::uint64_t count = 0;

  bool matches(const Fingerprint& other) const { return sum * other.count == other.sum * count; }
};

// A Slice that took a whole axis, but would cut a longer one. It leaves no node in the graph.
struct BoundedAxis {
  std::string node;
  TensorId tensor = 0;
  std::size_t stride = 0;  // of the axis, in the tensor's elements
  std::size_t size = 0;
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

  // What folding has hidden from the graph, but tells whether an axis is a batch.
  bool reads_shapes = false;
  // The constants that come from Shape or Size and are used as values, rather than as sizes. They
  // are listed by the ONNX tensor that they go into, and the number of the input.
  std::map<std::pair<std::string, std::size_t>, Fingerprint> shape_arithmetic;
  std::vector<BoundedAxis> bounded_axes;
};

}  // namespace dabnn::converter
