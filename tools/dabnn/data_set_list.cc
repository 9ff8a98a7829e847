#include <algorithm>
#include <filesystem>

#include "data_set.h"
#include "errors.h"
#include "text_file.h"

namespace dabnn::command {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSeparators = "\t,; ";

// Undoes a spreadsheet's quoting.
std::string unquoted(std::string_view field) {
  field = trimmed(field);
  if (field.size() < 2 || !field.starts_with('"') || !field.ends_with('"'))
    return std::string(field);
  std::string plain;
  for (std::size_t i = 1; i + 1 < field.size(); i += field[i] == '"' ? 2 : 1) plain += field[i];
  return plain;
}

std::optional<fs::path> find_file(const fs::path& folder, const std::string& given) {
  std::string from_windows = given;
  std::ranges::replace(from_windows, '\\', '/');
  for (const fs::path& path : {folder / given, folder / from_windows, fs::path(given)}) {
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) return path;
  }
  return std::nullopt;
}

struct Entry {
  fs::path image;
  std::size_t label;
};

// Paths and labels can both hold spaces and commas, so the line is cut where a file's path ends.
Result<Entry> parse(std::string_view line, const fs::path& folder, const ClassNames& names) {
  Status fault = invalid_argument(in_quotes(line), " does not start with the path of a file, from ",
                                  folder.string(), ", and then give its class");
  for (std::size_t cut = line.find_first_of(kSeparators); cut != std::string_view::npos;
       cut = line.find_first_of(kSeparators, cut + 1)) {
    const auto image = find_file(folder, unquoted(line.substr(0, cut)));
    if (!image) continue;
    const auto label = names.require(unquoted(line.substr(cut + 1)));
    if (label.ok()) return Entry{*image, label.value()};
    fault = label.status();
  }
  return fault;
}

}  // namespace

DataSet open_list(const std::string& path, const ClassNames& names, Classifier& classifier) {
  return [&](const VisitExample& visit) {
    const fs::path folder = fs::path(path).has_parent_path() ? fs::path(path).parent_path() : ".";
    bool is_first = true;
    return for_each_line(path, [&](std::string_view line) -> Status {
      if (line.find_first_not_of(kSeparators) == std::string_view::npos) return {};  // an empty row
      const Result<Entry> entry = parse(line, folder, names);
      // A header, such as "path,label", has nothing like a file name or a class number.
      const bool may_be_header = std::exchange(is_first, false) &&
                                 line.find_first_of("./0123456789") == std::string_view::npos;
      if (!entry.ok()) return may_be_header ? Status() : entry.status();
      return visit(entry->label, [&] { return classifier.run_image_file(entry->image); });
    });
  };
}

}  // namespace dabnn::command
