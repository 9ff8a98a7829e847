// What the C API's handles hold, and how its calls report failures.
#pragma once

#include "dabnn/c_api.h"
#include "dabnn/dabnn.h"
#include "errors.h"
#include "guarded.h"

// NOLINTBEGIN(readability-identifier-naming): C names these.
struct dabnn_options {
  dabnn::ModelOptions model;
  dabnn::SessionOptions session;
};

struct dabnn_model {
  dabnn::Model model;
  dabnn::Limits limits;
};

struct dabnn_session {
  dabnn::Session session;
  // Reserved ahead, so that a run allocates nothing.
  std::vector<dabnn::Input> inputs;
  std::vector<dabnn::Output> outputs;
};
// NOLINTEND(readability-identifier-naming)

namespace dabnn::c {

// Keeps the message of a failure for dabnn_last_error, and returns its code.
dabnn_status report(const Status& status) noexcept;

// Runs `body` unless one of `needed` is null. No exception gets past it.
template <class Body>
dabnn_status call(std::initializer_list<const void*> needed, Body body) {
  return report(guarded([&]() -> Status {
    for (const void* pointer : needed) {
      if (pointer == nullptr) return invalid_argument("an argument is null");
    }
    return body();
  }));
}

template <class Enum>
Result<Enum> enumerator(std::int32_t value, Enum last, const char* what) {
  if (value >= 0 && value <= static_cast<std::int32_t>(last)) return static_cast<Enum>(value);
  return invalid_argument("there is no ", what, " ", value);
}

template <class Buffer, class Given>
Result<Buffer> buffer_of(const Given& given) {
  DABNN_ASSIGN_OR_RETURN(const auto type,
                         enumerator(given.type, ElementType::kBool, "element type"));
  return Buffer(given.data, given.elements, type);
}

}  // namespace dabnn::c
