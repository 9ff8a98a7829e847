#include "csv.h"

#include "text_file.h"

namespace dabnn {
namespace {

// Returns the place of the quote that closes the one at `open`, or npos.
std::size_t closing_quote(std::string_view row, std::size_t open) {
  std::size_t at = row.find('"', open + 1);
  while (at != std::string_view::npos && row.substr(at).starts_with("\"\""))
    at = row.find('"', at + 2);
  return at;
}

}  // namespace

std::string unquoted(std::string_view field) {
  field = trimmed(field);
  if (!field.starts_with('"') || closing_quote(field, 0) != field.size() - 1)
    return std::string(field);
  std::string plain;
  for (std::size_t i = 1; i + 1 < field.size(); i += field[i] == '"' ? 2 : 1) plain += field[i];
  return std::string(trimmed(plain));
}

std::optional<std::vector<std::string>> split_row(std::string_view row, char separator) {
  std::vector<std::string> fields;
  while (true) {
    row.remove_prefix(std::min(row.find_first_not_of(' '), row.size()));
    const std::size_t quoted = row.starts_with('"') ? closing_quote(row, 0) : 0;
    if (quoted == std::string_view::npos) return std::nullopt;
    const std::size_t end = row.find(separator, quoted);
    fields.push_back(unquoted(row.substr(0, end)));
    if (end == std::string_view::npos) return fields;
    row.remove_prefix(end + 1);
  }
}

}  // namespace dabnn
