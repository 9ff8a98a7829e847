// Bounds on the memory that a file or a frame from a stranger can make the library allocate.
#pragma once

#include <cstdint>

namespace dabnn {

// What a model or an image may ask for. More is refused with kResourceExhausted, before the memory
// is allocated. An app that loads files from strangers can lower these to fit its own models.
struct Limits {
  // These four can't be raised: larger values count as the defaults.
  std::uint64_t file_bytes = (std::uint64_t{1} << 31) - 2;
  std::uint64_t tensor_elements = std::uint64_t{1} << 28;
  std::uint64_t rank = 8;
  // A session's arena, one thread's scratch memory, and the inputs and outputs as floats.
  std::uint64_t arena_bytes = std::uint64_t{1} << 31;

  std::uint64_t nodes = std::uint64_t{1} << 16;
  // An upper estimate of the weights and tables, once they are laid out for this CPU.
  std::uint64_t weight_bytes = std::uint64_t{1} << 31;
  std::uint64_t image_pixels = std::uint64_t{1} << 28;
};

}  // namespace dabnn
