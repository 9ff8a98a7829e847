// How a tensor's values lie in memory.
//
// A pixel is one position of all axes but the last, and its values are its channels. They are
// consecutive, and every pixel starts on a byte. Bits fill bytes from the least significant end,
// and the rest of a pixel's last byte is clear.
#pragma once

#include <cstddef>
#include <cstdint>

#include "arithmetic.h"

namespace dabnn {

enum class Element : std::uint8_t {
  kFloat,
  kInt8,
  kUInt8,  // an int8 value plus 128, which x86's dot products need on one side
  kBit,    // +1 if set, and -1 if clear
};

// What `count` consecutive values take.
[[gnu::always_inline]] constexpr std::size_t bytes_of(Element element, std::size_t count) {
  constexpr std::uint64_t kBitsOfElement[] = {32, 8, 8, 1};
  return divide_up<std::uint64_t>(count * kBitsOfElement[static_cast<int>(element)], 8);
}

struct Encoding {
  Element element = Element::kFloat;
  // Bits may come in several planes, each a whole tensor of its own. A value is the mean of its
  // planes, so two of them hold -1, 0 and +1.
  std::uint8_t planes = 1;

  bool is_float() const { return element == Element::kFloat; }
  bool operator==(const Encoding&) const = default;
};

constexpr std::size_t kMaxPlanes = 2;

// Kernels load bits and bytes a word at a time, so this many bytes after such a tensor must be
// readable. Their contents don't matter.
constexpr std::size_t kWordSlack = 8;

}  // namespace dabnn
