#include "dabnn/trainer.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "backbone.h"
#include "errors.h"
#include "file.h"
#include "format.h"
#include "guarded.h"
#include "memory_budget.h"
#include "output_file.h"
#include "softmax_head.h"

namespace dabnn {

using namespace train;

namespace {

constexpr std::size_t kMostClasses = std::size_t{1} << 16;

Status check_class_count(std::uint64_t classes) {
  if (classes >= 2) return check_limit("the class count of ", classes, kMostClasses, "classes");
  return invalid_argument("there is only one class, and a classifier needs two or more");
}

Status check_labels(const std::vector<std::string>& labels) {
  if (labels.empty()) return {};
  DABNN_RETURN_IF_ERROR(check_class_count(labels.size()));
  std::set<std::string_view> seen;
  for (const std::string& label : labels) {
    if (label.empty()) return invalid_argument("class ", seen.size(), " has an empty name");
    if (!seen.insert(label).second)
      return invalid_argument("two classes are named ", in_quotes(label));
  }
  return {};
}

// Sets a flag for as long as it lives.
class Raised {
 public:
  explicit Raised(bool& flag) : flag_(flag) { flag_ = true; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() { flag_ = false; }

 private:
  bool& flag_;
};

}  // namespace

struct Trainer::State {
  TrainerOptions options;
  Cut cut;
  Backbone backbone;
  HeadInfo info;
  std::string original_path;  // absolute, or empty
  std::size_t classes = 0;
  std::deque<Sample> samples;
  std::uint64_t sample_bytes = 0;
  std::optional<SoftmaxHead> head;  // as the last epoch that finished left it
  bool is_training = false;

  static Result<Trainer> make(const std::vector<std::uint8_t>& file,
                              const TrainerOptions& options) {
    DABNN_ASSIGN_OR_RETURN(Graph graph, read_graph(file, options.limits));
    if (options.preprocessing) graph.preprocessing = options.preprocessing;
    DABNN_ASSIGN_OR_RETURN(Cut cut, Cut::make(std::move(graph), options.from_layer));
    DABNN_ASSIGN_OR_RETURN(Backbone backbone, Backbone::load(cut, options));
    HeadInfo info{cut.layer(), cut.features()};
    std::unique_ptr<State> state(
        new State{options, std::move(cut), std::move(backbone), std::move(info)});
    state->classes = options.labels.size();
    DABNN_RETURN_IF_ERROR(state->check_room(0, state->classes));
    return Trainer(std::move(state));
  }

  std::uint64_t memory_with(std::uint64_t more_bytes, std::size_t class_count) const {
    return sample_bytes + more_bytes + SoftmaxHead::training_bytes(info.features, class_count);
  }

  Status check_room(std::uint64_t more_bytes, std::size_t class_count) const {
    const std::string what =
        text("with ", class_count, " classes and ", samples.size(), " samples of ", info.features,
             " features so far, the trainer's size of ");
    return check_limit(what.c_str(), memory_with(more_bytes, class_count),
                       std::min<std::uint64_t>(options.memory_bytes, SIZE_MAX / 2), "memory_bytes");
  }

  Status check_idle() const {
    return is_training ? invalid_argument("the trainer can't change while it trains") : Status();
  }

  std::string label_of(std::size_t index) const {
    return options.labels.empty() ? text(index) : options.labels[index];
  }

  Status check_every_class_is_in(const SampleList& training) const {
    std::vector<bool> present(classes);
    for (const Sample* sample : training) present[sample->label] = true;
    const auto has_one = std::count(present.begin(), present.end(), true) == 1;
    for (std::size_t c = 0; c < classes; ++c) {
      if (present[c]) continue;
      return invalid_argument(has_one ? "only one class has samples: " : "", "class ",
                              in_quotes(label_of(c)), " is empty, with no sample to train on");
    }
    return {};
  }

  Result<SampleSets> sets_for(const TrainingOptions& how) const {
    if (how.epochs < 1) return invalid_argument("there must be 1 epoch or more, not ", how.epochs);
    if (std::isnan(how.validation_share) || how.validation_share < 0 || how.validation_share >= 1)
      return invalid_argument("the share for validation must be at least 0 and below 1");
    SampleSets sets = divide(samples, classes, how.validation_share, how.seed);
    if (sets.training.empty()) return invalid_argument("there are no samples to train on");
    DABNN_RETURN_IF_ERROR(check_class_count(classes));
    if (!how.resume || !head) {
      DABNN_RETURN_IF_ERROR(check_every_class_is_in(sets.training));
    } else if (head->classes() != classes) {
      return invalid_argument("training began with ", head->classes(),
                              " classes, so it can't go on with ", classes);
    }
    return sets;
  }

  // Makes the head that follows `from`, which may be the present one. Gives nothing if cancelled.
  Result<std::optional<Epoch>> run_epoch(const SoftmaxHead& from, const SampleSets& sets,
                                         const TrainingOptions& how) {
    const int number = from.epochs() + 1;
    auto next = from.after_epoch(shuffled(sets.training, how.seed, number), how.is_cancelled);
    const auto fit = next ? next->score(sets.training, how.is_cancelled) : std::nullopt;
    const auto held = fit ? next->score(sets.validation, how.is_cancelled) : std::nullopt;
    if (!held) return std::optional<Epoch>();
    if (!std::isfinite(fit->loss))
      return invalid_argument("the features are too large or too small to learn from in floats");
    head = std::move(next);
    return std::optional(Epoch{number, fit->loss, fit->accuracy, held->loss, held->accuracy});
  }
};

Trainer::Trainer(std::unique_ptr<State> state) : state_(std::move(state)) {}
Trainer::Trainer(Trainer&& other) noexcept = default;
Trainer& Trainer::operator=(Trainer&& other) noexcept = default;
Trainer::~Trainer() = default;

Result<Trainer> Trainer::from_file(const std::string& path, const TrainerOptions& options) {
  return guarded([&]() -> Result<Trainer> {
    DABNN_RETURN_IF_ERROR(check_labels(options.labels));
    DABNN_ASSIGN_OR_RETURN(const auto file,
                           read_file(path, std::min(options.limits.file_bytes, kMaxFileBytes)));
    Result<Trainer> trainer = State::make(file, options);
    if (!trainer.ok()) return within(path, trainer.status());
    std::error_code ignored;
    trainer->state_->original_path = std::filesystem::absolute(path, ignored);
    return trainer;
  });
}

Result<Trainer> Trainer::from_bytes(const void* data, std::size_t size,
                                    const TrainerOptions& options) {
  return guarded([&]() -> Result<Trainer> {
    if (data == nullptr && size > 0) return invalid_argument("the model's bytes are null");
    DABNN_RETURN_IF_ERROR(check_labels(options.labels));
    DABNN_RETURN_IF_ERROR(
        check_file_size(size, std::min(options.limits.file_bytes, kMaxFileBytes)));
    const auto* start = static_cast<const std::uint8_t*>(data);
    return State::make({start, start + size}, options);  // a copy is aligned, as the reader needs
  });
}

const Model& Trainer::backbone() const { return state_->backbone.model(); }
const HeadInfo& Trainer::head() const { return state_->info; }
std::size_t Trainer::sample_count() const { return state_->samples.size(); }
std::uint64_t Trainer::memory_bytes() const { return state_->memory_with(0, state_->classes); }

Status Trainer::add(List<Input> inputs, std::size_t label, SampleUse use) {
  return guarded([&]() -> Status {
    State& s = *state_;
    DABNN_RETURN_IF_ERROR(s.check_idle());
    const std::size_t most = s.options.labels.empty() ? kMostClasses : s.classes;
    if (label >= most)
      return invalid_argument("there is no class ", label, ": they go from 0 to ", most - 1);
    DABNN_ASSIGN_OR_RETURN(const auto features, s.backbone.features_of(inputs));
    Sample sample{PackedFeatures(features), static_cast<std::uint32_t>(label), use};
    const std::size_t bytes = sample.features.bytes() + kSampleOverheadBytes;
    const std::size_t classes = std::max(s.classes, label + 1);
    DABNN_RETURN_IF_ERROR(s.check_room(bytes, classes));
    s.samples.push_back(std::move(sample));
    s.sample_bytes += bytes;
    s.classes = classes;
    return {};
  });
}

Status Trainer::add_frame(const Frame& frame, std::size_t label, SampleUse use) {
  return guarded([&]() -> Status {
    const Model& model = backbone();
    if (!model.preprocessing())
      return invalid_argument("the model stores no preprocessing, so give one in the options");
    std::vector<float> image(model.inputs()[0].elements);
    DABNN_RETURN_IF_ERROR(prepare_input(frame, *model.preprocessing(), model.inputs()[0],
                                        Output(image), state_->options.limits));
    return add(Input(image), label, use);
  });
}

Status Trainer::clear_samples() {
  State& s = *state_;
  DABNN_RETURN_IF_ERROR(s.check_idle());
  s.samples.clear();
  s.sample_bytes = 0;
  s.classes = s.head ? s.head->classes() : s.options.labels.size();
  return {};
}

Result<TrainingReport> Trainer::train(const TrainingOptions& options) {
  return guarded([&]() -> Result<TrainingReport> {
    State& s = *state_;
    DABNN_RETURN_IF_ERROR(s.check_idle());
    DABNN_ASSIGN_OR_RETURN(const SampleSets sets, s.sets_for(options));
    const Raised training(s.is_training);
    TrainingReport report{{}, sets.training.size(), sets.validation.size()};
    for (int i = 0; i < options.epochs && !report.cancelled; ++i) {
      std::optional<SoftmaxHead> fresh;
      if (i == 0 && (!options.resume || !s.head))
        fresh.emplace(sets.training, s.info.features, s.classes);
      DABNN_ASSIGN_OR_RETURN(const auto epoch,
                             s.run_epoch(fresh ? *fresh : *s.head, sets, options));
      report.cancelled = !epoch;
      if (epoch) report.epochs.push_back(*epoch);
      if (epoch && options.on_epoch) options.on_epoch(*epoch);
    }
    return report;
  });
}

Result<std::vector<std::uint8_t>> Trainer::to_bytes() const {
  return guarded([&]() -> Result<std::vector<std::uint8_t>> {
    const State& s = *state_;
    if (!s.head) return invalid_argument("there is no new model until an epoch has finished");
    std::vector<std::string> labels;
    for (std::size_t c = 0; c < s.head->classes(); ++c) labels.push_back(s.label_of(c));
    DABNN_ASSIGN_OR_RETURN(const Graph graph, s.cut.join(s.head->to_layer(), std::move(labels)));
    return write_graph(graph);
  });
}

Status Trainer::check_save_path(const std::string& path) const {
  return guarded([&]() -> Status {
    namespace fs = std::filesystem;
    if (path.empty() || path.find('\0') != std::string::npos)
      return invalid_argument("the path for the new model is empty, or holds a zero byte");
    if (same_file(path, state_->original_path))
      return invalid_argument(path, " is the original model; give the new one another name");
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return {StatusCode::kIo, path + " is a folder"};
    const fs::path place =
        fs::exists(path, ignored) ? fs::path(path) : fs::path(path).replace_filename(".");
    return access(place.c_str(), W_OK) == 0 ? Status() : io_error("write " + path);
  });
}

Status Trainer::save(const std::string& path) const {
  return guarded([&]() -> Status {
    DABNN_RETURN_IF_ERROR(check_save_path(path));
    DABNN_ASSIGN_OR_RETURN(const auto bytes, to_bytes());
    OutputFile file(path);
    DABNN_RETURN_IF_ERROR(file.write(bytes));
    return file.commit();
  });
}

}  // namespace dabnn
