#pragma once

#include <string>

#include "import/value.h"

namespace onnx {
class TensorProto;
}

namespace dabnn::converter {

Value decode_tensor(const onnx::TensorProto& tensor, const std::string& folder);

}  // namespace dabnn::converter
