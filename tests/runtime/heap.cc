#include "runtime/heap.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "arithmetic.h"

namespace dabnn::test {
namespace {

// It lies just before each block.
struct alignas(std::max_align_t) BlockHeader {
  std::size_t size;
  void* mapping;  // null if the block is malloc's
  std::size_t mapped_bytes;
};

BlockHeader* map_before_a_guard(std::size_t size, std::size_t alignment) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t bytes = round_up(size, alignment);
  const std::size_t usable = round_up(bytes + sizeof(BlockHeader), page);
  void* mapping = mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED || mprotect(mapping, usable, PROT_READ | PROT_WRITE) != 0) std::abort();
  char* block = static_cast<char*>(mapping) + usable - bytes;
  return new (block - sizeof(BlockHeader)) BlockHeader{size, mapping, usable + page};
}

void* take(std::size_t size, std::align_val_t alignment = {}) noexcept {
  if (++heap.allocations == heap.failing) return nullptr;
  heap.largest = std::max<std::size_t>(heap.largest, size);
  BlockHeader* header = nullptr;
  if (alignment != std::align_val_t{}) {
    header = map_before_a_guard(size, static_cast<std::size_t>(alignment));
  } else if (void* memory = std::malloc(sizeof(BlockHeader) + size)) {
    header = new (memory) BlockHeader{size};
  } else {
    return nullptr;
  }
  ++heap.live;
  heap.bytes += size;
  return header + 1;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

[[gnu::noinline]] void give_back(void* memory) noexcept {
  if (memory == nullptr) return;
  BlockHeader* header = static_cast<BlockHeader*>(memory) - 1;
  --heap.live;
  heap.bytes -= header->size;
  if (header->mapping != nullptr) {
    munmap(header->mapping, header->mapped_bytes);
  } else {
    std::free(header);
  }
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
