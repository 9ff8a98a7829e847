// Strings of bits, which fill bytes from the least significant end.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "arithmetic.h"
#include "unaligned.h"

namespace dabnn {

inline std::size_t bytes_for_bits(std::size_t bits) { return divide_up<std::size_t>(bits, 8); }

// Copies `count` bits, from bit `first` on, to whole bytes, and clears the rest of the last one.
inline void copy_bits(const std::uint8_t* from, std::size_t first, std::size_t count,
                      std::uint8_t* to) {
  from += first / 8;
  const std::size_t shift = first % 8;
  const std::size_t bytes = bytes_for_bits(count);
  if (shift == 0) {
    std::memcpy(to, from, bytes);
  } else {
    for (std::size_t i = 0; i < bytes; ++i) {
      const unsigned next = 8 * (i + 1) < shift + count ? from[i + 1] : 0;
      to[i] = (from[i] | next << 8) >> shift;
    }
  }
  if (count % 8 != 0) to[bytes - 1] &= (1U << count % 8) - 1;
}

inline std::size_t count_bits(const std::uint8_t* bytes, std::size_t size) {
  std::size_t count = 0;
  for (; size >= 8; size -= 8, bytes += 8)
    count += std::popcount(load_unaligned<std::uint64_t>(bytes));
  for (; size > 0; --size) count += std::popcount(*bytes++);
  return count;
}

inline std::vector<std::uint8_t> pack_flags(const std::vector<std::uint8_t>& flags) {
  std::vector<std::uint8_t> bytes(bytes_for_bits(flags.size()));
  for (std::size_t i = 0; i < flags.size(); ++i) bytes[i / 8] |= (flags[i] != 0 ? 1 : 0) << i % 8;
  return bytes;
}

}  // namespace dabnn
