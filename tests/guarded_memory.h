// Shows that code stays within its buffers, even in assembly, which no sanitizer sees into.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

namespace dabnn::test {

// Copies arrays up against an inaccessible page, so that a kernel that strays by a byte crashes.
class GuardedMemory {
 public:
  // Tests alternate, to cover both ends.
  explicit GuardedMemory(bool guard_the_end) : guard_the_end_(guard_the_end) {}
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() {
    for (const auto& [start, size] : mappings_) munmap(start, size);
  }

  template <class T>
  T* copy(const std::vector<T>& values) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t bytes = values.size() * sizeof(T);
    const std::size_t usable = (bytes / page + 1) * page;
    auto* start = static_cast<std::uint8_t*>(
        mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (start == MAP_FAILED || mprotect(start + page, usable, PROT_READ | PROT_WRITE) != 0)
      std::abort();
    mappings_.emplace_back(start, usable + 2 * page);
    void* data = start + page + (guard_the_end_ ? usable - bytes : 0);
    if (bytes > 0) std::memcpy(data, static_cast<const void*>(values.data()), bytes);
    return static_cast<T*>(data);
  }

 private:
  bool guard_the_end_;
  std::vector<std::pair<void*, std::size_t>> mappings_;
};

}  // namespace dabnn::test
