#include "errors.h"

namespace dabnn {

std::string to_string(const std::vector<std::int64_t>& sizes) {
  std::string result;
  for (const std::int64_t size : sizes) result += text(result.empty() ? "" : ", ", size);
  return text("[", result, "]");
}

}  // namespace dabnn
