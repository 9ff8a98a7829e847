// Makes text fit a terminal. Exporters give layers names of hundreds of characters, and a table
// whose rows spill over can't be read, so long texts are cut and "..." marks the cut.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dabnn {

constexpr std::size_t kUsualWidth = 80;

// `COLUMNS`, or else the width of the terminal on standard output, if there is one. It is at least
// 60, below which no table is any use.
std::optional<std::size_t> terminal_width();

// Each makes `raw` printable, and cuts it to `width` columns, which are at least 3.
std::string keep_start(std::string_view raw, std::size_t width);
std::string keep_end(std::string_view raw, std::size_t width);

// Breaks lines of printable text that are wider than `width`, at spaces where it can, and indents
// what is carried over.
std::string wrap(std::string_view lines, std::size_t width);

}  // namespace dabnn
