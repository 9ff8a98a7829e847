#include "checksum.h"

#include <array>
#include <bit>

namespace dabnn {
namespace {

static_assert(std::endian::native == std::endian::little, "dabnn runs on little-endian CPUs");

constexpr std::size_t kSlices = 16;

// Table s advances a byte's remainder over s more zero bytes, so that the bytes of a block can be
// looked up independently of each other.
constexpr auto kTables = [] {
  std::array<std::array<std::uint32_t, 256>, kSlices> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ (remainder & 1) * 0xEDB88320;
      table[byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t crc32(std::span<const std::uint8_t> bytes) {
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= kSlices; bytes = bytes.subspan(kSlices)) {
    std::uint32_t next = 0;
    for (std::size_t i = 4; i < kSlices; ++i) next ^= kTables[kSlices - 1 - i][bytes[i]];
    for (std::size_t i = 0; i < 4; ++i) {
      next ^= kTables[kSlices - 1 - i][(bytes[i] ^ (crc >> (8 * i))) & 0xFF];
    }
    crc = next;
  }
  for (const std::uint8_t byte : bytes) crc = (crc >> 8) ^ kTables[0][(crc ^ byte) & 0xFF];
  return ~crc;
}

}  // namespace dabnn
