// The checksum that ends a .dab file. It finds damage, not forgery.
#pragma once

#include <cstdint>
#include <span>

namespace dabnn {

// The CRC-32 of zlib and PNG.
std::uint32_t crc32(std::span<const std::uint8_t> bytes);

}  // namespace dabnn
