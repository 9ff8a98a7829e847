// A few bytes of a file can describe gigabytes of memory. So whatever unpacks a file counts what it
// is about to allocate against the caller's limits first.
#pragma once

#include <algorithm>
#include <cstdint>

#include "dabnn/limits.h"
#include "errors.h"

namespace dabnn {

// Names a limit as `Limits` does, so that an app knows which to change.
inline Status check_limit(const char* what, std::uint64_t amount, std::uint64_t most,
                          const char* limit) {
  if (amount <= most) return {};
  return {StatusCode::kResourceExhausted,
          text(what, amount, " is over the limit of ", most, " (", limit, ")")};
}

inline Status check_image_size(std::uint64_t pixels, const Limits& limits) {
  return check_limit("the image's pixel count of ", pixels, limits.image_pixels, "image_pixels");
}

// Adds up memory before it is allocated.
class MemoryBudget {
 public:
  explicit MemoryBudget(const Limits& limits)
      : most_(std::min<std::uint64_t>(limits.weight_bytes, SIZE_MAX / 2)) {}

  Status take(std::uint64_t bytes) {
    taken_ += std::min(bytes, UINT64_MAX - taken_);
    return check_limit("the unpacked model's size of at least ", taken_, most_, "weight_bytes");
  }

 private:
  std::uint64_t most_;
  std::uint64_t taken_ = 0;
};

}  // namespace dabnn
