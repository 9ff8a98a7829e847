#include <algorithm>
#include <filesystem>
#include <numeric>

#include "data_set.h"
#include "errors.h"
#include "image_format.h"
#include "terminal.h"

namespace dabnn::command {
namespace {

namespace fs = std::filesystem;

template <class Visit>
Status for_each_entry(const fs::path& folder, Visit visit) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code unknown;
    if (!is_clutter(entry->path()))
      DABNN_RETURN_IF_ERROR(visit(entry->path(), entry->is_directory(unknown)));
  }
  if (!error) return {};
  return {StatusCode::kIo, text("cannot read ", folder.string(), ": ", error.message())};
}

Status for_each_file(const fs::path& folder, const std::function<Status(const fs::path&)>& visit,
                     int depth = 0) {
  constexpr int kDeepest = 16;
  if (depth > kDeepest)
    return invalid_argument(folder.string(), " is too deep; do its links loop?");
  return for_each_entry(folder, [&](const fs::path& path, bool is_folder) {
    return is_folder ? for_each_file(path, visit, depth + 1) : visit(path);
  });
}

Result<std::vector<std::size_t>> number_folders(const std::vector<std::string>& folders,
                                                const ClassNames& names) {
  const auto is_known = [&](const std::string& name) { return names.require(name).ok(); };
  const auto is_label = [&](const std::string& name) { return names.by_name(name).has_value(); };
  const bool by_order = !std::ranges::all_of(folders, is_known) &&
                        std::ranges::none_of(folders, is_label) && names.count() == folders.size();
  if (by_order) {
    warn("dabnn", text("the folders are not named after the model's classes, so they are numbered "
                       "in sorted order, as torchvision does: ",
                       in_quotes(folders[0]), " is class 0"));
  }
  std::vector<std::size_t> labels(folders.size());
  std::iota(labels.begin(), labels.end(), 0);
  if (by_order) return labels;
  SpellingSurvey survey(names);
  for (const std::string& folder : folders) {
    if (const Status status = survey.add(folder); !status.ok())
      return invalid_argument("folder ", status.message());
  }
  // A folder for each label name is where those names came from.
  const bool are_the_labels = names.count() == folders.size() &&
                              names.spelling() != ClassSpelling::kNumbers &&
                              std::ranges::all_of(folders, is_label);
  DABNN_ASSIGN_OR_RETURN(const ClassSpelling spelling,
                         are_the_labels ? ClassSpelling::kNames : survey.decide());
  for (std::size_t i = 0; i < folders.size(); ++i) {
    DABNN_ASSIGN_OR_RETURN(labels[i], names.require(folders[i], spelling));
  }
  return labels;
}

}  // namespace

bool is_clutter(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name == "__MACOSX" || name == "Thumbs.db" ||
         name == "desktop.ini";
}

Result<DataSet> open_folders(const std::string& root, const ClassNames& names,
                             Classifier& classifier) {
  std::vector<std::string> folders;
  DABNN_RETURN_IF_ERROR(for_each_entry(root, [&](const fs::path& path, bool is_folder) {
    if (is_folder) folders.push_back(path.filename());
    return Status();
  }));
  if (folders.empty()) return invalid_argument(root, " needs a folder of images for each class");
  std::ranges::sort(folders);
  DABNN_ASSIGN_OR_RETURN(const auto labels, number_folders(folders, names));

  return DataSet([=, &classifier, warned = false](const VisitExample& visit) mutable -> Status {
    std::map<std::string, std::size_t> skipped;  // by ending
    for (std::size_t i = 0; i < folders.size(); ++i) {
      DABNN_RETURN_IF_ERROR(for_each_file(fs::path(root) / folders[i], [&](const fs::path& path) {
        if (has_readable_ending(path.native()))
          return visit(labels[i], [&] { return classifier.run_image_file(path); });
        ++skipped[path.has_extension() ? path.extension().string() : "with no ending"];
        return Status();
      }));
    }
    std::string kinds;
    for (const auto& [ending, count] : skipped)
      kinds += text(kinds.empty() ? "" : ", ", count, " ", ending);
    if (!kinds.empty() && !std::exchange(warned, true))
      warn("dabnn", "files left out, since they are not PNG or JPEG: " + kinds);
    return {};
  });
}

}  // namespace dabnn::command
