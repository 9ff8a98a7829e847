#include "fitting.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "terminal.h"

namespace dabnn {
namespace {

constexpr std::string_view kCutMark = "...";

// How many bytes at the start of `shown` are whole characters that fit in `width` columns.
std::size_t bytes_that_fit(std::string_view shown, std::size_t width) {
  std::size_t size = 0;
  while (size < shown.size()) {
    std::size_t next = size + 1;
    while (next < shown.size() && (shown[next] & 0xC0) == 0x80) ++next;
    const std::size_t columns = display_width(shown.substr(size, next - size));
    if (columns > width) break;
    width -= columns;
    size = next;
  }
  return size;
}

}  // namespace

std::optional<std::size_t> terminal_width() {
  constexpr std::size_t kLeast = 60;
  std::size_t width = 0;
  if (const char* given = std::getenv("COLUMNS")) {
    const char* end = given + std::string_view(given).size();
    if (std::from_chars(given, end, width).ptr != end) width = 0;
  }
  winsize window{};
  if (width == 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
    width = window.ws_col > 0 ? window.ws_col : kUsualWidth;
  if (width == 0) return std::nullopt;
  return std::max(width, kLeast);
}

std::string keep_start(std::string_view raw, std::size_t width) {
  std::string shown = printable(raw);
  if (display_width(shown) <= width) return shown;
  shown.resize(bytes_that_fit(shown, width - kCutMark.size()));
  return shown.append(kCutMark);
}

std::string keep_end(std::string_view raw, std::size_t width) {
  std::string shown = printable(raw);
  const std::size_t whole = display_width(shown);
  if (whole <= width) return shown;
  const std::size_t excess = whole - width + kCutMark.size();
  std::size_t cut = bytes_that_fit(shown, excess);
  // A wide character that straddles the cut goes too.
  if (display_width(shown.substr(0, cut)) < excess) cut = bytes_that_fit(shown, excess + 1);
  return shown.replace(0, cut, kCutMark);
}

std::string wrap(std::string_view lines, std::size_t width) {
  std::string wrapped;
  std::string_view indent;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    std::size_t size = bytes_that_fit(line, width - indent.size());
    const bool carries = size < line.size();
    const std::size_t space = line.substr(0, size + 1).rfind(' ');
    if (carries && space != std::string_view::npos) size = space;
    wrapped.append(indent).append(line.substr(0, size)).push_back('\n');
    const bool at_separator = !carries || line[size] == ' ';
    lines.remove_prefix(std::min(size + (at_separator ? 1 : 0), lines.size()));
    indent = carries ? "  " : "";
  }
  return wrapped;
}

}  // namespace dabnn
