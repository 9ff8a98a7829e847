#include "runtime/heap.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace dabnn::test {

constinit Heap heap;

namespace {

void* take(std::size_t size, std::align_val_t alignment = {}) noexcept {
  if (++heap.allocations == heap.failing) return nullptr;
  heap.largest = std::max<std::size_t>(heap.largest, size);
  void* memory = nullptr;
  const std::size_t unit = std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
  if (posix_memalign(&memory, unit, size) != 0) return nullptr;
  ++heap.live;
  return memory;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

[[gnu::noinline]] void give_back(void* memory) noexcept {
  if (memory != nullptr) --heap.live;
  std::free(memory);
}

}  // namespace
}  // namespace dabnn::test

using dabnn::test::give_back;
using dabnn::test::or_throw;
using dabnn::test::take;
using Alignment = std::align_val_t;

// The array forms call these.
void* operator new(std::size_t size) { return or_throw(take(size)); }
void* operator new(std::size_t size, Alignment unit) { return or_throw(take(size, unit)); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return take(size); }
void operator delete(void* memory) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { give_back(memory); }
void operator delete(void* memory, Alignment /*unit*/) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*size*/, Alignment /*unit*/) noexcept {
  give_back(memory);
}
