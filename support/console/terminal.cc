#include "terminal.h"

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>
#include <cstdio>
#include <iostream>

#include "errors.h"

namespace dabnn {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::size_t length = 0;  // 0 if the bytes are not UTF-8
};

Character first_character(std::string_view raw) {
  const auto lead = static_cast<std::uint8_t>(raw[0]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > raw.size()) return {};
  std::uint32_t code = lead & (0x7FU >> length);
  for (const char byte : raw.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return {};
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<std::uint32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  if (code < kLeast[length] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return {};
  return {code, length};
}

// Returns the length of the first character, or 0 if it isn't safe to show.
std::size_t safe_length(std::string_view raw) {
  const auto [code, length] = first_character(raw);
  const bool controls = code < 0x20 || (code >= 0x7F && code < 0xA0);
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return controls || reorders ? 0 : length;
}

// East Asian scripts and emoji take two columns.
bool is_wide(std::uint32_t code) {
  constexpr std::pair<std::uint32_t, std::uint32_t> kRanges[] = {
      {0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3},   {0xF900, 0xFAFF},  {0xFE30, 0xFE6F},
      {0xFF01, 0xFF60}, {0xFFE0, 0xFFE6}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

}  // namespace

std::string printable(std::string_view raw) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string shown;
  while (!raw.empty()) {
    const std::size_t length = safe_length(raw);
    if (length == 0) shown += {'\\', 'x', kDigits[(raw[0] >> 4) & 15], kDigits[raw[0] & 15]};
    shown += raw.substr(0, length);
    raw.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::size_t display_width(std::string_view shown) {
  std::size_t width = 0;
  while (!shown.empty()) {
    const auto [code, length] = first_character(shown);
    width += is_wide(code) ? 2 : 1;
    shown.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return width;
}

bool is_utf8(std::string_view raw) {
  while (!raw.empty()) {
    const std::size_t length = first_character(raw).length;
    if (length == 0) return false;
    raw.remove_prefix(length);
  }
  return true;
}

void warn(std::string_view program, std::string_view warning) {
  std::cerr << program << ": warning: " << printable(warning) << '\n';
}

std::string fixed(double value, int decimals) {
  std::array<char, 64> digits{};
  std::snprintf(digits.data(), digits.size(), "%.*f", decimals, value);
  return digits.data();
}

std::string human_bytes(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 1e3) return text(bytes, " bytes");
  return size < 1e6 ? fixed(size / 1e3, 1) + " kB" : fixed(size / 1e6, 2) + " MB";
}

std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(printable(row[i])));
  }
  std::string table;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string space(widths[i] - display_width(cell), ' ');
      table += alignment[i] == 'r' ? text(space, cell, "  ") : text(cell, space, "  ");
    }
    table.erase(table.find_last_not_of(' ') + 1);
    table += '\n';
  }
  return table;
}

int report_outcome(std::string_view program, const std::function<Status()>& body) {
  std::signal(SIGXFSZ,
              SIG_IGN);  // a file-size limit is then an error, and the output is cleaned up
  Status status;
  try {
    status = body();
  } catch (const std::bad_alloc&) {
    status = {StatusCode::kResourceExhausted, "out of memory"};
  }
  if (status.ok() && !std::cout.flush())
    status = {StatusCode::kIo, "cannot write to standard output"};
  if (status.ok()) return 0;
  // Each line of a message is a fault of its own.
  for (std::string_view rest = status.message(); !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    std::cerr << program << ": " << printable(rest.substr(0, end)) << '\n';
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return 1;
}

}  // namespace dabnn
