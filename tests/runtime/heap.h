// Watches operator new, in the programs that link heap.cc.
#pragma once

#include <atomic>
#include <cstddef>

namespace dabnn::test {

struct Heap {
  std::atomic<std::size_t> allocations = 0;
  std::atomic<std::size_t> live = 0;
  std::atomic<std::size_t> largest = 0;
  // The allocation that makes `allocations` this fails.
  std::atomic<std::size_t> failing = 0;
};

extern Heap heap;

}  // namespace dabnn::test
