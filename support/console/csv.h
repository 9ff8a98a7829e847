// The fields of a table as spreadsheets and pandas write it (RFC 4180), with any separator. A field
// in double quotes may hold separators and line breaks, and has its own quotes doubled.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dabnn {

// Trims a field, and undoes its quoting if it has any.
std::string unquoted(std::string_view field);

// Gives the unquoted fields, or nothing if a quote is still open, so that the next line belongs to
// the row too. Spaces separate in runs of any length.
std::optional<std::vector<std::string>> split_row(std::string_view row, char separator);

}  // namespace dabnn
