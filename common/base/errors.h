// Short ways to build messages and failures.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "dabnn/status.h"

namespace dabnn {

// Writes a shape as "[1, 3, 224, 224]".
std::string to_string(const std::vector<std::int64_t>& sizes);

// Writes a float that stands for an integer, with no fraction or exponent.
std::string whole_to_string(float value);

// Joins strings, integers and shapes.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  [[maybe_unused]] const auto append = [&result]<class T>(const T& part) {
    if constexpr (std::is_integral_v<T>) {
      result += std::to_string(part);
    } else if constexpr (std::is_same_v<T, std::vector<std::int64_t>>) {
      result += to_string(part);
    } else {
      result += part;
    }
  };
  (append(parts), ...);
  return result;
}

inline std::string in_quotes(std::string_view name) { return text("\"", name, "\""); }

template <class... Parts>
Status invalid_model(const Parts&... parts) {
  return {StatusCode::kInvalidModel, text(parts...)};
}

template <class... Parts>
Status invalid_argument(const Parts&... parts) {
  return {StatusCode::kInvalidArgument, text(parts...)};
}

// Returns `failure`, saying where it happened.
inline Status within(std::string_view place, const Status& failure) {
  return {failure.code(), text(place, ": ", failure.message())};
}

}  // namespace dabnn
