// The flags of JDAI-CV/dabnn's converter, which make layers binary that the ONNX file doesn't.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph.h"
#include "import/onnx_model.h"

namespace dabnn::converter {

struct Reinterpretation {
  // Which convolutions with weights of ±1 get a binarizer that they lack.
  enum class Level : std::uint8_t { kNone, kAfterMinusOnePadding, kAll };

  Level level = Level::kNone;
  // Layers to make binary whatever their weights, by the name of their output or their node.
  std::vector<std::string> forced;
  bool force_all_but_first_and_last = false;
};

// The outputs of the layers that a Reinterpretation is about.
struct ChosenLayers {
  std::vector<TensorId> convolutions;
  std::vector<TensorId> forced;
};

// `graph` is `model` as just imported.
ChosenLayers choose_layers(const OnnxModel& model, const Graph& graph, const Reinterpretation& how);

// Comes after `binarize`, and leaves alone what that made binary. Returns what it changed about the
// model's meaning.
std::vector<std::string> reinterpret(Graph& graph, Reinterpretation::Level level,
                                     const ChosenLayers& chosen);

}  // namespace dabnn::converter
