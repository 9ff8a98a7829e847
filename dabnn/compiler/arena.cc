#include "arena.h"

#include <algorithm>
#include <map>

#include "aligned_bytes.h"
#include "arithmetic.h"

namespace dabnn {
namespace {

using Blocks = std::vector<const Lifetime*>;

// Most blocks live for a few layers. Finding those by their start keeps a deep model's planning
// from comparing every pair.
class Placed {
 public:
  void add(const Lifetime* block) {
    if (block->last - block->first <= kBrief) {
      brief_.emplace(block->first, block);
    } else {
      lasting_.insert(std::ranges::upper_bound(lasting_, block->offset, {}, &Lifetime::offset),
                      block);
    }
  }

  // All that may be alive beside `block`, by offset.
  Blocks near(const Lifetime& block) const {
    Blocks brief;
    const auto end = brief_.upper_bound(block.last);
    for (auto i = brief_.lower_bound(block.first - std::min(block.first, kBrief)); i != end; ++i)
      brief.push_back(i->second);
    std::ranges::sort(brief, {}, &Lifetime::offset);
    Blocks all(brief.size() + lasting_.size());
    std::ranges::merge(brief, lasting_, all.begin(), {}, &Lifetime::offset, &Lifetime::offset);
    return all;
  }

 private:
  static constexpr std::size_t kBrief = 32;

  std::multimap<std::size_t, const Lifetime*> brief_;
  Blocks lasting_;  // by offset
};

}  // namespace

std::uint64_t place_in_arena(std::vector<Lifetime>& blocks) {
  std::vector<Lifetime*> by_size;
  for (Lifetime& block : blocks) {
    if (block.bytes > 0) by_size.push_back(&block);
  }
  std::ranges::sort(by_size, [](const Lifetime* a, const Lifetime* b) {
    return a->bytes != b->bytes ? a->bytes > b->bytes : a < b;
  });
  Placed placed;
  std::uint64_t size = 0;
  for (Lifetime* block : by_size) {
    block->offset = 0;
    for (const Lifetime* other : placed.near(*block)) {
      if (other->last < block->first || block->last < other->first) continue;
      if (block->offset + block->bytes <= other->offset) break;
      block->offset = std::max(block->offset,
                               round_up<std::uint64_t>(other->offset + other->bytes, kCacheLine));
    }
    placed.add(block);
    size = std::max(size, block->offset + block->bytes);
  }
  return size;
}

}  // namespace dabnn
