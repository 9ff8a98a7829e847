// Memory for kernels: a vector that straddles two cache lines takes two loads.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

namespace dabnn {

constexpr std::size_t kCacheLine = 64;

// Zeroed memory that starts on a cache line.
class AlignedBytes {
 public:
  AlignedBytes() = default;
  explicit AlignedBytes(std::size_t size)
      : bytes_(static_cast<std::uint8_t*>(::operator new(size, std::align_val_t{kCacheLine}))) {
    std::memset(bytes_.get(), 0, size);
  }

  std::uint8_t* data() const { return bytes_.get(); }

 private:
  struct Free {
    void operator()(void* bytes) const { ::operator delete(bytes, std::align_val_t{kCacheLine}); }
  };
  std::unique_ptr<std::uint8_t, Free> bytes_;
};

}  // namespace dabnn
