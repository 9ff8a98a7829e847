// ONNX's data types, by their numbers in TensorProto.DataType: what each becomes, and its name.
#pragma once

#include <optional>
#include <string>

#include "import/value.h"

namespace dabnn::converter {

// Returns nothing if dabnn has no such tensors.
std::optional<ElementType> element_type_from_onnx(std::int64_t data_type);
Width width_from_onnx(std::int64_t data_type);
// Such as "int4".
std::string data_type_name(std::int64_t data_type);

}  // namespace dabnn::converter
