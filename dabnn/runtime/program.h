#pragma once

#include <vector>

#include "dabnn/model.h"
#include "graph.h"
#include "steps.h"

namespace dabnn {

// What a Model holds: a graph, fused, planned and packed for this CPU.
struct Program {
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<LayerInfo> layers;
  std::vector<StepPointer> steps;  // one for each layer
  std::vector<float> constants;
  std::vector<std::string> tensor_names;
  std::vector<std::string> labels;
  std::optional<Preprocessing> preprocessing;
  bool is_legacy = false;
  std::string identity;  // of the file, this library and the kernels
  std::size_t file_bytes = 0;
  std::size_t arena_bytes = 0;
  std::size_t scratch_bytes = 0;
};

// `graph` has passed validation.
Result<Program> compile(const Graph& graph, const kernels::Registry& registry,
                        const Limits& limits);

}  // namespace dabnn
