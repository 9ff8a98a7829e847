// Reads a stored ONNX tensor into a constant, whether its values lie in a typed list, in raw bytes
// or in an external file.
#pragma once

#include <string>

#include "import/value.h"

namespace onnx {
class TensorProto;
}

namespace dabnn::converter {

Value decode_tensor(const onnx::TensorProto& tensor, const std::string& folder);

}  // namespace dabnn::converter
