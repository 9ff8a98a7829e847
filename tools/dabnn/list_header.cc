#include "list_header.h"

#include <algorithm>

#include "class_names.h"
#include "csv.h"

namespace dabnn::command {
namespace {

using Words = std::initializer_list<const char*>;

// Whether the name is a prefix, a stem and a suffix. Each list of affixes holds an empty one.
bool is_compound(const std::string& name, Words prefixes, Words stems, Words suffixes) {
  for (const std::string prefix : prefixes) {
    for (const char* stem : stems) {
      const std::string start = prefix + stem;
      if (!name.starts_with(start)) continue;
      if (std::ranges::count(suffixes, name.substr(start.size())) > 0) return true;
    }
  }
  return false;
}

bool names_path(const std::string& name) {
  return is_compound(name, {"", "image", "img", "relative", "rel", "full"},
                     {"path", "file", "fname", "image", "img", "photo", "picture"},
                     {"", "s", "name", "names", "path", "paths"});
}

bool names_class(const std::string& name) {
  return is_compound(name, {"", "true", "actual", "gt", "groundtruth", "target", "class", "image"},
                     {"label", "class", "category", "target", "truth", "groundtruth", "gt", "y"},
                     {"", "s", "es", "id", "idx", "index", "name", "no", "num", "number", "true"});
}

ListHeader name_columns(std::string_view line, char separator) {
  ListHeader header{separator, split_row(line, separator).value_or(std::vector<std::string>())};
  std::vector<std::size_t> others;
  for (std::size_t i = 0; i < header.names.size(); ++i) {
    const std::string name = loosely(header.names[i]);
    if (name.empty()) continue;
    (names_class(name) ? header.classes : (names_path(name) ? header.paths : others)).push_back(i);
  }
  // Beside a path, the one other column is the class, whatever it is called.
  if (header.classes.empty() && header.paths.size() == 1 && others.size() == 1 && separator != ' ')
    header.classes = others;
  return header;
}

}  // namespace

std::optional<ListHeader> read_header(std::string_view line) {
  std::optional<ListHeader> whole_line;
  for (const char separator : kSeparators) {
    ListHeader header = name_columns(line, separator);
    const bool has_path = !header.paths.empty();
    const bool has_class = !header.classes.empty();
    // A title is words with spaces between them too.
    const bool is_header =
        separator == ' ' && header.names.size() > 1 ? has_path && has_class : has_path || has_class;
    if (is_header && header.names.size() > 1) return header;
    if (has_class && is_header && !whole_line) whole_line = std::move(header);
  }
  return whole_line;
}

}  // namespace dabnn::command
