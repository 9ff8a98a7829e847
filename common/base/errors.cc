#include "errors.h"

namespace dabnn {

std::string to_string(const std::vector<std::int64_t>& sizes) {
  std::string result;
  for (const std::int64_t size : sizes) result += text(result.empty() ? "" : ", ", size);
  return text("[", result, "]");
}

std::string whole_to_string(float value) {
  const std::string digits = std::to_string(value);
  return digits.substr(0, digits.find('.'));
}

}  // namespace dabnn
