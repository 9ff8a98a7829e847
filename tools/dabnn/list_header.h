// Recognizes the line that names a table's columns, such as "id,Label,File name". Data sets agree
// on no one spelling, so this knows the usual words for an image's path and for its class.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dabnn::command {

// What may stand between a list's columns, in the order in which they are tried.
inline constexpr std::string_view kSeparators = "\t;,| ";

struct ListHeader {
  char separator = ',';
  std::vector<std::string> names;
  // The columns that are named like a path, and those that hold the class.
  std::vector<std::size_t> paths;
  std::vector<std::size_t> classes;
};

// Gives nothing for a line that names no column of either kind, such as a title.
std::optional<ListHeader> read_header(std::string_view line);

}  // namespace dabnn::command
