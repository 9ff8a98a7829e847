// Graphs to and from the bytes of a .dab file.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dabnn/status.h"
#include "graph.h"

namespace dabnn {

constexpr std::uint32_t kFormatVersion = 1;
constexpr std::size_t kChecksumBytes = 4;
// FlatBuffers' offsets have 31 bits.
constexpr std::uint64_t kMaxFileBytes = (std::uint64_t{1} << 31) - 2;

// Validates the graph first. The same graph always gives the same bytes.
Result<std::vector<std::uint8_t>> write_graph(const Graph& graph);

// The last bytes of a file that has at least that many.
std::uint32_t stored_checksum(std::span<const std::uint8_t> bytes);

// Checks the checksum, the structure and the meaning. It takes JDAI-CV/dabnn's files too.
// `bytes` is aligned to 8.
Result<Graph> read_graph(std::span<const std::uint8_t> bytes);

}  // namespace dabnn
