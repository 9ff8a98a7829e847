// Reads the files that JDAI-CV/dabnn's converter wrote. They become ordinary graphs, so nothing
// after the reader knows that there are two formats.
#pragma once

#include <cstdint>
#include <span>

#include "dabnn/status.h"
#include "graph.h"

namespace dabnn {

// Whether these bytes are a sound FlatBuffer of JDAI-CV/dabnn's format version 2, which has no
// identifier or checksum to tell it by.
bool is_legacy_file(std::span<const std::uint8_t> bytes);

// Maps such a file onto our operators. Its input is [1, H, W, C], and its output is the last
// layer's.
Result<Graph> read_legacy_graph(std::span<const std::uint8_t> bytes, const Limits& limits);

}  // namespace dabnn
