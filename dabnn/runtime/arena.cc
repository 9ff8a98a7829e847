#include "arena.h"

#include <algorithm>

#include "aligned_bytes.h"
#include "shape.h"

namespace dabnn {

std::uint64_t place_in_arena(std::vector<Lifetime>& blocks) {
  std::vector<Lifetime*> by_size;
  for (Lifetime& block : blocks) {
    if (block.bytes > 0) by_size.push_back(&block);
  }
  std::ranges::sort(by_size, [](const Lifetime* a, const Lifetime* b) {
    return a->bytes != b->bytes ? a->bytes > b->bytes : a < b;
  });
  std::vector<const Lifetime*> placed;  // by offset
  std::uint64_t size = 0;
  for (Lifetime* block : by_size) {
    block->offset = 0;
    for (const Lifetime* other : placed) {
      if (other->last < block->first || block->last < other->first) continue;
      if (block->offset + block->bytes <= other->offset) break;
      block->offset = std::max(block->offset,
                               round_up<std::uint64_t>(other->offset + other->bytes, kCacheLine));
    }
    const auto later = [block](const Lifetime* other) { return other->offset > block->offset; };
    placed.insert(std::find_if(placed.begin(), placed.end(), later), block);
    size = std::max(size, block->offset + block->bytes);
  }
  return size;
}

}  // namespace dabnn
