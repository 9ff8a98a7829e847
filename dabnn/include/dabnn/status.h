// Errors are values: nothing in the public API throws or aborts on bad input.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace dabnn {

enum class StatusCode : std::uint8_t {
  kOk,
  kInvalidArgument,    // the caller passed something wrong
  kInvalidModel,       // the model is damaged, or is no model
  kUnsupported,        // the model or option needs something that this build or CPU lacks
  kIo,                 // a file could not be read or written
  kResourceExhausted,  // out of memory or threads, or over a limit
};

class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == StatusCode::kOk; }
  StatusCode code() const { return code_; }
  // Names the cause. It may quote names from the model, as they stand there.
  const std::string& message() const { return message_; }

 private:
  StatusCode code_ = StatusCode::kOk;
  std::string message_;
};

// A value, or the reason that there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Status failure) : status_(std::move(failure)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }

  // These throw std::bad_optional_access unless ok().
  T& value() & { return value_.value(); }
  const T& value() const& { return value_.value(); }
  T&& value() && { return std::move(value_).value(); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace dabnn

#define DABNN_RETURN_IF_ERROR(expression) \
  DABNN_RETURN_VIA(DABNN_JOIN(dabnn_status_, __COUNTER__), expression)

#define DABNN_ASSIGN_OR_RETURN(target, expression) \
  DABNN_ASSIGN_VIA(DABNN_JOIN(dabnn_result_, __COUNTER__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define DABNN_RETURN_VIA(status, expression)                                \
  do {                                                                      \
    if (::dabnn::Status status = (expression); !status.ok()) return status; \
  } while (false)
#define DABNN_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                        \
  if (!result.ok()) return result.status();          \
  target = std::move(result).value()
// NOLINTEND(bugprone-macro-parentheses)
#define DABNN_JOIN(a, b) DABNN_JOIN_EXPANDED(a, b)
#define DABNN_JOIN_EXPANDED(a, b) a##b
