// Settles the sizes of the model's inputs, from what it declares and what --input-shape gives.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "import/onnx_model.h"

namespace dabnn::converter {

struct InputShapes {
  std::vector<Shape> shapes;  // in the order of the model's inputs
  // The inputs whose first axis is taken for a batch: it was dynamic, or --input-shape changed it.
  std::vector<bool> is_batched;
  std::int64_t batch = 1;
  // The size that the model declares, if --input-shape changed it.
  std::optional<std::int64_t> exported_batch;

  std::vector<Shape> at_batch(std::int64_t size) const;
};

// `given` is by name, and an empty name stands for the model's only input. One refusal lists every
// input that lacks a shape.
InputShapes resolve_shapes(const OnnxModel& model, const std::map<std::string, Shape>& given);

}  // namespace dabnn::converter
