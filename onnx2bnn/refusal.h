// Inside the converter a refusal is an exception, since nearly every pass can meet one. `convert`
// turns it into a Status.
#pragma once

#include <stdexcept>

#include "errors.h"

namespace dabnn::converter {

class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const Status& status) : std::runtime_error(status.message()), status_(status) {}
  const Status& status() const { return status_; }

 private:
  Status status_;
};

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Refusal(invalid_model(parts...));
}

template <class... Parts>
void require(bool holds, const Parts&... otherwise) {
  if (!holds) refuse(otherwise...);
}

inline void must(const Status& status) {
  if (!status.ok()) throw Refusal(status);
}

template <class T>
T must(Result<T> result) {
  must(result.status());
  return std::move(result).value();
}

}  // namespace dabnn::converter
