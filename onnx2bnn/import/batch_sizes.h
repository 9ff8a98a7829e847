// Where the size of the batch gets into a model's constants.
//
// With a dynamic batch it comes from Shape, and is harmless only where it serves as a size. With a
// fixed one, the exporter has written it into the constants, and those must change with the batch.
#pragma once

#include <optional>
#include <vector>

#include "import/builder.h"
#include "import/onnx_model.h"

namespace dabnn::converter {

using NodeInputs = std::vector<std::optional<Value>>;

// Adapts the constants that look as if they hold the batch's size. This is a guess, which
// `import_batched` then checks.
void change_batch(Builder& build, const OnnxNode& node, NodeInputs& inputs);

// Whether the node's constant results come from a tensor's shape.
bool computes_from_shape(const OnnxNode& node, const NodeInputs& inputs);

// Records in `draft` the values from shapes that the node applies to a computed tensor.
void note_shape_arithmetic(const OnnxNode& node, const NodeInputs& inputs, Draft& draft);

Fingerprint fingerprint(const Value& constant);

}  // namespace dabnn::converter
