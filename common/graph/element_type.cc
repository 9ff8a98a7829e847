#include <array>

#include "dabnn/tensor.h"

namespace dabnn {

const char* element_type_name(ElementType type) {
  constexpr std::array kNames{"float32", "uint8", "int8", "int32", "int64", "bool"};
  const auto index = static_cast<std::size_t>(type);
  return index < kNames.size() ? kNames[index] : "unknown";
}

std::size_t element_size(ElementType type) {
  if (type == ElementType::kInt64) return 8;
  return type == ElementType::kFloat32 || type == ElementType::kInt32 ? 4 : 1;
}

}  // namespace dabnn
