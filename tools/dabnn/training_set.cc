#include "training_set.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "class_list.h"
#include "csv.h"
#include "data_set.h"
#include "errors.h"
#include "image_format.h"
#include "npy.h"
#include "terminal.h"
#include "text_file.h"

namespace dabnn::command {
namespace {

using Names = std::vector<std::string>;
using Path = std::filesystem::path;

ClassNames look_up(const Names& labels, ClassSpelling spelling) {
  return {labels, labels.empty() ? std::nullopt : std::optional(labels.size()), spelling};
}

// Gives `set` the classes that its samples' `words` name: by number if all are numbers, and
// otherwise in sorted order. `set.classes` are places in `words`, and `used` are those that count.
void name_classes(const Names& words, const std::set<std::size_t>& used, TrainingSet& set) {
  const ClassNames plain = look_up({}, ClassSpelling::kNumbers);
  const bool are_numbers = std::ranges::all_of(
      used, [&](std::size_t i) { return plain.by_number(words[i]).has_value(); });
  const auto key = [&](std::size_t i) {
    const std::size_t number = are_numbers ? *plain.by_number(words[i]) : 0;
    // Spreadsheets write 3 as 3.0, but the zeros in 007 are meant.
    const bool is_float = are_numbers && words[i].find_first_of(".eE") != std::string::npos;
    return std::pair(number, is_float ? text(number) : words[i]);
  };
  std::map<std::pair<std::size_t, std::string>, std::size_t> order;
  for (const std::size_t i : used) order[key(i)];
  for (auto& [name, index] : order) {
    index = set.labels.size();
    set.labels.push_back(name.second);
  }
  for (std::size_t& label : set.classes) label = order[key(label)];
}

// A folder's entries in sorted order, without those that file managers leave about.
Result<std::vector<Path>> list_folder(const Path& folder) {
  std::error_code error;
  std::vector<Path> entries;
  for (std::filesystem::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    if (!is_clutter(it->path())) entries.push_back(it->path());
  }
  if (error)
    return Status(StatusCode::kIo, text("cannot read ", folder.string(), ": ", error.message()));
  std::ranges::sort(entries);
  return entries;
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Status gather_images(const Path& folder, int levels_left, Names& images, Names& others) {
  if (levels_left == 0)
    return invalid_argument(folder.string(), " is too deep; do its links loop?");
  DABNN_ASSIGN_OR_RETURN(const auto entries, list_folder(folder));
  for (const Path& entry : entries) {
    if (is_folder(entry)) {
      DABNN_RETURN_IF_ERROR(gather_images(entry, levels_left - 1, images, others));
    } else {
      (has_readable_ending(entry.native()) ? images : others).push_back(entry);
    }
  }
  return {};
}

Status read_folders(const Options& options, TrainingSet& set) {
  DABNN_ASSIGN_OR_RETURN(auto folders, list_folder(options.data_set));
  std::erase_if(folders, std::not_fn(is_folder));
  if (folders.empty())
    return invalid_argument(options.data_set, " needs a folder of images for each class");
  Names words;
  Names others;
  std::set<std::size_t> all;
  for (const Path& folder : folders) {
    constexpr int kMostLevels = 17;
    DABNN_RETURN_IF_ERROR(gather_images(folder, kMostLevels, set.images, others));
    set.classes.resize(set.images.size(), words.size());
    all.insert(words.size());
    words.push_back(folder.filename());
  }
  if (!others.empty()) {
    warn("dabnn", text("files left out, since they are not PNG or JPEG: ", others.size(),
                       ", such as ", others[0]));
  }
  if (set.labels.empty()) {
    name_classes(words, all, set);
    return {};
  }
  const ClassNames names = look_up(set.labels, options.class_spelling);
  SpellingSurvey survey(names);
  for (const std::string& word : words) DABNN_RETURN_IF_ERROR(survey.add(word));
  DABNN_ASSIGN_OR_RETURN(const ClassSpelling spelling, survey.decide());
  for (std::size_t& label : set.classes) {
    DABNN_ASSIGN_OR_RETURN(label, names.require(words[label], spelling));
  }
  return {};
}

// All that may be a class's name in a list. Reading it with these as the names shows which are.
Result<Names> possible_names(const std::string& path, bool has_images) {
  constexpr std::size_t kLongestName = 256;
  std::set<std::string> words;
  std::optional<ListHeader> header;
  DABNN_RETURN_IF_ERROR(open_regular_file(path).status());  // a pipe can be read only once
  DABNN_RETURN_IF_ERROR(for_each_numbered_line(path, [&](std::size_t, std::string_view line) {
    auto found = mentions_image_file(line) ? std::nullopt : read_header(line);
    // Further down a column of classes, a word such as "category" is one of them.
    if (found && (found->names.size() > 1 || words.empty())) {
      header = std::move(found);
      return Status();
    }
    const auto fields = header ? split_row(line, header->separator) : std::nullopt;
    for (std::size_t i = 0; fields && i < header->classes.size(); ++i) {
      if (header->classes[i] < fields->size()) words.insert((*fields)[header->classes[i]]);
    }
    line = line.substr(0, line.find_last_not_of(kSeparators) + 1);
    for (std::size_t at = line.size() - std::min(line.size(), kLongestName); at < line.size();
         ++at) {
      const auto separates = [&](std::size_t i) {
        return kSeparators.find(line[i]) != kSeparators.npos;
      };
      const bool starts = !separates(at) && (at == 0 ? !has_images : separates(at - 1));
      if (starts && !line.starts_with('#')) words.insert(unquoted(line.substr(at)));
    }
    return Status();
  }));
  words.erase("");
  return Names(words.begin(), words.end());
}

Status read_list(const Options& options, const std::string& path, bool has_images,
                 TrainingSet& set) {
  const bool are_named = !set.labels.empty();
  DABNN_ASSIGN_OR_RETURN(const Names words,
                         are_named ? set.labels : possible_names(path, has_images));
  const ClassNames names =
      look_up(words, are_named ? options.class_spelling : ClassSpelling::kNames);
  DABNN_ASSIGN_OR_RETURN(const ClassList list, has_images ? ClassList::of_images(path, names)
                                                          : ClassList::of_classes(path, names));
  DABNN_RETURN_IF_ERROR(list.for_each([&](const std::string& image, std::size_t label) {
    if (has_images) set.images.push_back(image);
    set.classes.push_back(label);
    return Status();
  }));
  if (!are_named) name_classes(words, {set.classes.begin(), set.classes.end()}, set);
  return {};
}

// In an array, a class's number is its place among the model's scores, as `eval` takes it.
Status read_numbers(const std::string& path, TrainingSet& set) {
  DABNN_ASSIGN_OR_RETURN(NpyFile file, NpyFile::open(path));
  if (element_count(file.row_shape()) != 1)
    return invalid_argument(path, " has shape ", file.shape(), ", not one class for each sample");
  const ClassNames names = look_up(set.labels, ClassSpelling::kNumbers);
  while (set.classes.size() < file.rows()) {
    DABNN_ASSIGN_OR_RETURN(const auto row, file.read(set.classes.size(), 1));
    const Result<std::size_t> label = names.require_number(row[0]);
    if (!label.ok())
      return within(text("label ", set.classes.size(), " of ", path), label.status());
    set.classes.push_back(label.value());
  }
  if (!set.labels.empty() || set.classes.empty()) return {};
  // More classes than this leave one of them empty, which is then reported.
  const std::size_t count = std::min(std::ranges::max(set.classes), set.classes.size()) + 1;
  for (std::size_t i = 0; i < count; ++i) set.labels.push_back(text(i));
  return {};
}

Status check_classes(const TrainingSet& set) {
  if (set.classes.empty()) return invalid_argument("the data set has no images");
  const std::set<std::size_t> present(set.classes.begin(), set.classes.end());
  std::string faults;
  if (present.size() == 1)
    faults = "the data set has only one class, and a classifier needs two or more";
  for (std::size_t i = 0; i < set.labels.size(); ++i) {
    if (present.contains(i)) continue;
    return invalid_argument(faults, faults.empty() ? "" : ": ", "class ", in_quotes(set.labels[i]),
                            " is empty, with no sample to train on");
  }
  return faults.empty() ? Status() : invalid_argument(faults);
}

}  // namespace

Result<TrainingSet> read_training_set(const Options& options) {
  TrainingSet set;
  DABNN_ASSIGN_OR_RETURN(set.labels, options.image.labels({}));
  if (options.labels.ends_with(".npy")) {
    DABNN_RETURN_IF_ERROR(read_numbers(options.labels, set));
  } else if (!options.labels.empty()) {
    DABNN_RETURN_IF_ERROR(read_list(options, options.labels, false, set));
  } else if (options.data_set.ends_with(".npy")) {
    return invalid_argument("give the classes of ", options.data_set, " with --labels");
  } else if (is_folder(options.data_set)) {
    DABNN_RETURN_IF_ERROR(read_folders(options, set));
  } else {
    DABNN_RETURN_IF_ERROR(read_list(options, options.data_set, true, set));
  }
  DABNN_RETURN_IF_ERROR(check_classes(set));
  return set;
}

}  // namespace dabnn::command
