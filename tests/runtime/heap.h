// Watches operator new, in the programs that link heap.cc. There, memory that is aligned for
// kernels also ends at a guard page: the arena, scratch memory, packed weights and tables.
#pragma once

#include <atomic>
#include <cstddef>

namespace dabnn::test {

struct Heap {
  std::atomic<std::size_t> allocations = 0;
  std::atomic<std::size_t> live = 0;
  std::atomic<std::size_t> bytes = 0;  // in the live blocks
  std::atomic<std::size_t> largest = 0;
  // The allocation that makes `allocations` this fails.
  std::atomic<std::size_t> failing = 0;
};

inline constinit Heap heap;

}  // namespace dabnn::test
