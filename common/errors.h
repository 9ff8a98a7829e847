// Short ways to build messages and failures.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "dabnn/status.h"
#include "shape.h"

namespace dabnn {

// Joins strings, integers and shapes.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  [[maybe_unused]] const auto append = [&result]<class T>(const T& part) {
    if constexpr (std::is_integral_v<T>) {
      result += std::to_string(part);
    } else if constexpr (std::is_same_v<T, Shape>) {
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
