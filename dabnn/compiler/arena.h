// Packs blocks of memory into one arena, given when each is in use. It knows nothing of tensors.
#pragma once

#include <cstdint>
#include <vector>

namespace dabnn {

// Memory that is in use from one layer to another, both included.
struct Lifetime {
  std::uint64_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  std::uint64_t offset = 0;
};

// Sets the offsets so that blocks in use together don't overlap, and returns the arena's size.
// The largest blocks go first, each into the lowest gap that holds it.
std::uint64_t place_in_arena(std::vector<Lifetime>& blocks);

}  // namespace dabnn
