// The first half of conversion: each ONNX node is spelled in the few operators of a .dab file, or
// folded away if its inputs are constant.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "draft.h"
#include "import/batch_sizes.h"
#include "import/onnx_model.h"

namespace dabnn::converter {

// Turns the nodes that `outputs` need into a float graph, with constants folded. `input_shapes` is
// in the order of the model's inputs. One refusal lists every node that can't be imported.
Draft import_graph(const OnnxModel& model, const std::vector<Shape>& input_shapes,
                   const std::vector<std::string>& outputs, const Limits& limits,
                   BatchChange change);

std::vector<std::string> supported_operators();

}  // namespace dabnn::converter
