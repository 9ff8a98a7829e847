#include <algorithm>
#include <filesystem>

#include "class_list.h"
#include "data_set.h"
#include "json.h"
#include "progress_bar.h"
#include "terminal.h"

namespace dabnn::command {
namespace {

struct Tally {
  std::size_t samples = 0;
  std::size_t top1 = 0;
  std::size_t top5 = 0;
  double loss = 0;
  double inference_seconds = 0;
  double seconds = 0;

  void add(const Classifier& classifier, std::size_t label) {
    const std::vector<std::size_t> best = classifier.best(5);
    ++samples;
    top1 += best[0] == label ? 1 : 0;
    top5 += std::ranges::count(best, label) > 0 ? 1 : 0;
    if (classifier.has_scores()) loss -= classifier.log_probability(label);
    inference_seconds += classifier.inference_seconds();
  }
};

Result<DataSet> open_data_set(const Options& options, const ClassNames& names,
                              Classifier& classifier) {
  if (!options.labels.empty()) return open_arrays(options, names, classifier);
  if (options.data_set.ends_with(".npy"))
    return invalid_argument("give the classes of ", options.data_set, " with --labels");
  std::error_code ignored;
  if (std::filesystem::is_directory(options.data_set, ignored))
    return open_folders(options.data_set, names, classifier);
  DABNN_ASSIGN_OR_RETURN(const ClassList list, ClassList::of_images(options.data_set, names));
  return DataSet([list, &classifier](const VisitExample& visit) {
    return list.for_each([&](const std::string& image, std::size_t label) {
      return visit(label, [&] { return classifier.run_image_file(image); });
    });
  });
}

Result<Tally> measure(const DataSet& examples, const Classifier& classifier) {
  // A wrong label or path shows now, rather than an hour in.
  std::size_t total = 0;
  DABNN_RETURN_IF_ERROR(examples([&](std::size_t, const std::function<Status()>&) {
    ++total;
    return Status();
  }));
  if (total == 0) return invalid_argument("the data set has no images");
  Tally tally;
  ProgressBar progress(total);
  const auto start = std::chrono::steady_clock::now();
  DABNN_RETURN_IF_ERROR(examples([&](std::size_t label, const std::function<Status()>& run) {
    DABNN_RETURN_IF_ERROR(run());
    tally.add(classifier, label);
    progress.show(tally.samples);
    return Status();
  }));
  tally.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return tally;
}

void report(const Tally& tally, const Classifier& classifier, bool as_json) {
  const auto count = static_cast<double>(tally.samples);
  const auto share = [&](std::size_t part) { return static_cast<double>(part) / count; };
  const bool has_top5 = classifier.has_scores() || classifier.output().size() >= 5;
  if (as_json) {
    return print({{"samples", tally.samples},
                  {"top1", share(tally.top1)},
                  {"top5", has_top5 ? Json(share(tally.top5)) : Json()},
                  {"loss", classifier.has_scores() ? Json(tally.loss / count) : Json()},
                  {"samples_per_second", count / tally.seconds},
                  {"inference_ms", 1000 * tally.inference_seconds / count}});
  }
  const auto accuracy = [&](int top, std::size_t right) {
    return text("top-", top, " ", fixed(100 * share(right), 2), "% (", right, " of ", tally.samples,
                ")\n");
  };
  std::cout << accuracy(1, tally.top1) << (has_top5 ? accuracy(5, tally.top5) : "")
            << (classifier.has_scores() ? text("loss  ", fixed(tally.loss / count, 4), "\n") : "")
            << text(fixed(count / tally.seconds, 1), " samples a second; the model alone takes ",
                    fixed(1000 * tally.inference_seconds / count, 3), " ms for each\n");
}

}  // namespace

Status eval(const Options& options) {
  DABNN_ASSIGN_OR_RETURN(const auto classifier, Classifier::load(options));
  const ClassNames names(classifier->labels(), classifier->class_count(), options.class_spelling);
  DABNN_ASSIGN_OR_RETURN(const DataSet examples, open_data_set(options, names, *classifier));
  DABNN_ASSIGN_OR_RETURN(const Tally tally, measure(examples, *classifier));
  report(tally, *classifier, options.json);
  return {};
}

}  // namespace dabnn::command
