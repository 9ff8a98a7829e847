#include "class_list.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "csv.h"
#include "errors.h"
#include "file.h"
#include "image_format.h"
#include "terminal.h"
#include "text_file.h"

namespace dabnn::command {
namespace {

// How many lines may stand above the first row.
constexpr std::size_t kMostTitles = 20;

// A spreadsheet pads its rows with separators, and writes an empty row as separators alone.
std::string_view without_padding(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(kSeparators), line.size()));
  return line.substr(0, line.find_last_not_of(kSeparators) + 1);
}

std::vector<std::string> fields_of(std::string_view line, const ListHeader& header) {
  auto fields = split_row(line, header.separator).value_or(std::vector<std::string>());
  // A quoted field may go on in the next line.
  if (fields.empty()) fields = split_row(text(line, "\""), header.separator).value_or(fields);
  fields.resize(header.names.size());
  return fields;
}

// Keeps the columns that pass the test, unless none does.
template <class Test>
void narrow(std::vector<std::size_t>& columns, Test test) {
  if (std::ranges::any_of(columns, test)) std::erase_if(columns, std::not_fn(test));
}

}  // namespace

ClassList::ClassList(std::string path, const ClassNames& names, bool has_images)
    : path_(std::move(path)),
      folder_(std::filesystem::path(path_).parent_path()),
      names_(&names),
      has_images_(has_images) {
  if (folder_.empty()) folder_ = ".";
}

Result<ClassList> ClassList::of_images(const std::string& path, const ClassNames& names) {
  return open({path, names, true});
}

Result<ClassList> ClassList::of_classes(const std::string& path, const ClassNames& names) {
  return open({path, names, false});
}

Result<ClassList> ClassList::open(ClassList list) {
  // It is read several times, which a pipe can't be.
  DABNN_RETURN_IF_ERROR(open_regular_file(list.path_).status());
  DABNN_RETURN_IF_ERROR(list.find_start());
  DABNN_RETURN_IF_ERROR(list.choose_spellings());
  return list;
}

// If no line near the top looks like a row, none is skipped, so that the first one is reported.
Status ClassList::find_start() {
  std::vector<std::pair<std::size_t, std::string>> top;
  DABNN_RETURN_IF_ERROR(for_each_numbered_line(path_, [&](std::size_t number, auto line) {
    if (top.size() <= kMostTitles && !without_padding(line).empty()) top.emplace_back(number, line);
    return Status();
  }));
  std::size_t first = 0;
  std::size_t after_header = 0;
  for (; first < top.size() && !is_row(top[first].second); ++first) {
    auto header = read_header(top[first].second);
    if (!header || (has_images_ && header->names.size() == 1)) continue;
    header_ = std::move(header);
    after_header = first + 1;
  }
  if (header_ && after_header < top.size()) {
    first_line_ = top[after_header].first;
    DABNN_RETURN_IF_ERROR(choose_columns(top[first < top.size() ? first : after_header].second));
    if (header_) return {};
  }
  if (first == top.size()) return {};
  first_line_ = top[first].first;
  for (const auto& [number, line] : std::span(top).first(first)) {
    // Without these, it can't be a row with a mistake in it.
    if (line.find_first_of("./0123456789") != std::string::npos)
      warn("dabnn", text(path_, ", line ", number, " is taken for a title: ", in_quotes(line)));
  }
  return {};
}

bool ClassList::is_row(std::string_view line) const {
  if (read_plain_line(line).ok()) return true;
  if (has_images_ && mentions_image_file(line) && !line.starts_with('#')) return true;
  if (!header_) return false;
  const std::vector<std::string> fields = fields_of(line, *header_);
  return std::ranges::any_of(header_->classes,
                             [&](std::size_t i) { return names_->require(fields[i]).ok(); });
}

Status ClassList::choose_columns(std::string_view first_row) {
  if (!header_) return {};
  ListHeader& header = *header_;
  const std::vector<std::string> fields = fields_of(first_row, header);
  narrow(header.classes, [&](std::size_t i) { return names_->require(fields[i]).ok(); });
  const auto is_file = [&](std::size_t i) { return find_image(fields[i]).has_value(); };
  if (has_images_ && std::ranges::none_of(header.paths, is_file)) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (is_file(i) || (header.paths.empty() && mentions_image_file(fields[i])))
        header.paths.push_back(i);
    }
  }
  narrow(header.paths, is_file);
  const bool is_clear = !header.classes.empty() && (!has_images_ || header.paths.size() == 1);
  const bool fits =
      is_clear && (header.separator == ' ' ? read_fields(header, fields).ok()
                                           : !has_images_ || is_file(header.paths[0]));
  // What looked like a header may be a title, such as "Test images and labels".
  if (!fits && read_plain_line(first_row).ok()) header_.reset();
  if (is_clear || !header_) return {};
  std::string columns;
  for (const std::string& name : header.names)
    columns += text(columns.empty() ? "" : ", ", in_quotes(name));
  return invalid_argument(path_, ": cannot tell which of the columns ", columns, " holds ",
                          header.classes.empty() ? "the class; name that one \"label\""
                                                 : "the image; name just that one \"path\"");
}

Status ClassList::choose_spellings() {
  std::vector<SpellingSurvey> surveys(header_ ? header_->classes.size() : 1,
                                      SpellingSurvey(*names_));
  DABNN_RETURN_IF_ERROR(for_each_row([&](const Row& row) -> Status {
    for (std::size_t i = 0; i < surveys.size(); ++i)
      DABNN_RETURN_IF_ERROR(surveys[i].add(row.classes[i]));
    return {};
  }));
  for (const SpellingSurvey& survey : surveys) {
    const Result<ClassSpelling> spelling = survey.decide();
    if (!spelling.ok()) return within(path_, spelling.status());
    spellings_.push_back(spelling.value());
  }
  return {};
}

Status ClassList::for_each(const Use& use) const {
  return for_each_row([&](const Row& row) -> Status {
    DABNN_ASSIGN_OR_RETURN(const std::size_t label, names_->require(row.classes[0], spellings_[0]));
    for (std::size_t i = 1; i < row.classes.size() && header_; ++i) {
      DABNN_ASSIGN_OR_RETURN(const auto other, names_->require(row.classes[i], spellings_[i]));
      if (other == label) continue;
      return invalid_argument("columns ", in_quotes(header_->names[header_->classes[0]]), " and ",
                              in_quotes(header_->names[header_->classes[i]]),
                              " give different classes; rename the one that is not meant");
    }
    return use(row.image, label);
  });
}

Status ClassList::for_each_row(const std::function<Status(const Row&)>& use) const {
  std::string pending;  // the lines so far of a row with a line break inside quotes
  DABNN_RETURN_IF_ERROR(for_each_numbered_line(path_, [&](std::size_t number, auto line) -> Status {
    if (number < first_line_ || without_padding(line).empty()) return {};
    pending += line;
    const auto fields = header_ ? split_row(pending, header_->separator) : std::nullopt;
    if (header_ && !fields) {
      pending += ' ';
      return pending.size() < (1 << 16) ? Status() : invalid_argument("a quote is still open");
    }
    const std::string whole = std::exchange(pending, {});
    if (header_ && fields == header_->names) return {};  // of a second table, joined on
    Result<Row> row = header_ && fields ? read_fields(*header_, *fields) : read_plain_line(whole);
    if (!row.ok() && header_ && header_->names.size() == (has_images_ ? 2 : 1)) {
      // With no other columns, a path or a name may hold a separator without being in quotes.
      if (Result<Row> plain = read_plain_line(whole); plain.ok()) row = std::move(plain);
    }
    if (!row.ok()) return whole.starts_with('#') ? Status() : row.status();
    return use(row.value());
  }));
  return pending.empty() ? Status() : invalid_argument(path_, " ends inside a quoted field");
}

Result<ClassList::Row> ClassList::read_fields(const ListHeader& header,
                                              std::vector<std::string> fields) const {
  const std::size_t columns = header.names.size();
  while (fields.size() > columns && fields.back().empty()) fields.pop_back();
  if (fields.size() > columns) {
    return invalid_argument("it has ", fields.size(), " fields, but the header has ", columns);
  }
  fields.resize(columns);
  Row row;
  if (has_images_) {
    const std::string& given = fields[header.paths[0]];
    const auto image = find_image(given);
    if (!image)
      return invalid_argument(in_quotes(given), " is not the path of a file, from ", folder_);
    row.image = *image;
  }
  for (const std::size_t i : header.classes) {
    DABNN_RETURN_IF_ERROR(names_->require(fields[i]).status());
    row.classes.push_back(fields[i]);
  }
  return row;
}

// Paths and labels can both hold spaces and commas, so the line is cut where a file's path ends.
Result<ClassList::Row> ClassList::read_plain_line(std::string_view line) const {
  line = without_padding(line);
  const auto with_class = [this](const std::string& image, std::string_view rest) -> Result<Row> {
    const std::string word = unquoted(without_padding(rest));
    DABNN_RETURN_IF_ERROR(names_->require(word).status());
    return Row{image, {word}};
  };
  if (!has_images_) return with_class("", line);
  Result<Row> row =
      invalid_argument(in_quotes(line), " does not start with the path of a file, from ", folder_,
                       ", and then give its class");
  for (std::size_t cut = line.find_first_of(kSeparators);
       cut != std::string_view::npos && !row.ok(); cut = line.find_first_of(kSeparators, cut + 1)) {
    if (const auto image = find_image(unquoted(line.substr(0, cut))))
      row = with_class(*image, line.substr(cut + 1));
  }
  return row;
}

std::optional<std::string> ClassList::find_image(const std::string& given) const {
  using std::filesystem::path;
  std::string from_windows = given;
  std::ranges::replace(from_windows, '\\', '/');
  for (const path& file : {path(folder_) / given, path(folder_) / from_windows, path(given)}) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(file, ignored)) return file.string();
  }
  return std::nullopt;
}

}  // namespace dabnn::command
