#include <cmath>

#include "classifier.h"
#include "errors.h"
#include "json.h"
#include "terminal.h"

namespace dabnn::command {
namespace {

Json describe_best(const Classifier& classifier, std::size_t count) {
  Json list = Json::array();
  for (const std::size_t index : classifier.best(count)) {
    Json& entry = list.emplace_back(Json{{"class", index}});
    if (index < classifier.labels().size()) entry["label"] = classifier.labels()[index];
    if (!classifier.has_scores()) continue;
    entry["score"] = classifier.score(index);
    entry["probability"] = std::exp(classifier.log_probability(index));
  }
  return list;
}

std::string format_best(const Json& best) {
  std::vector<std::vector<std::string>> rows;
  for (const Json& entry : best) {
    const bool scored = entry.contains("probability");
    rows.push_back({"", scored ? fixed(100 * entry["probability"].get<double>(), 1) + "%" : "",
                    text("class ", entry["class"].get<std::size_t>()), entry.value("label", "")});
  }
  return format_table(rows, "lrll");
}

}  // namespace

// One unreadable file doesn't cost the others their results.
Status classify(const Options& options) {
  DABNN_ASSIGN_OR_RETURN(const auto classifier, Classifier::load(options));
  Json results = Json::array();
  std::string faults;
  for (const std::string& path : options.images) {
    if (const Status status = classifier->run_image_file(path); !status.ok()) {
      const char* hint = path.ends_with(".npy") ? "; give a tensor with --input" : "";
      faults += text(printable(status.message()), hint, "\n");
      results.push_back({{"image", path}, {"error", status.message()}});
      continue;
    }
    const Json best = describe_best(*classifier, options.top);
    if (options.json) {
      results.push_back({{"image", path}, {"top", best}});
    } else {
      std::cout << printable(path) << '\n' << format_best(best) << std::flush;
    }
  }
  if (options.json) print({{"images", results}});
  return faults.empty() ? Status() : invalid_argument(faults);
}

}  // namespace dabnn::command
