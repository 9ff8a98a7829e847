// Teaching a model new classes on the device.
//
// A model is cut in two at one layer. What comes before it, the backbone, stays frozen, and turns
// each sample into features. What comes from there on, the head, gives way to one dense layer that
// learns from those features. So the backbone runs once for each sample, however many epochs
// follow.
//
// This is a library of its own, libdabnn-train, so that apps that only infer don't carry it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dabnn/dabnn.h"

namespace dabnn {

struct TrainerOptions {
  // The names of the new classes. With none, they are "0", "1" and so on, up to the highest added.
  std::vector<std::string> labels;
  // The first layer to replace, as Model::layers() names it. Empty for the last dense layer.
  std::string from_layer;
  // The most that the samples' features and the new layer's weights may take together.
  std::uint64_t memory_bytes = std::uint64_t{256} << 20;
  // To store in the new model, in place of the original's.
  std::optional<Preprocessing> preprocessing;
  // For the backbone.
  std::string instruction_set;
  Limits limits;
  SessionOptions session;
};

// How the head does once an epoch is over. Losses are mean cross-entropies, and accuracies are from
// 0 to 1. The validation figures are NaN if no sample is held out.
struct Epoch {
  int number = 0;  // from 1
  double loss = 0;
  double accuracy = 0;
  double validation_loss = 0;
  double validation_accuracy = 0;
};

struct TrainingOptions {
  int epochs = 10;
  // Picks the samples to hold out, and the order of the rest. The same seed gives the same model.
  std::uint64_t seed = 0;
  // The share of each class to hold out: at least one sample, but never its last. It is ignored if
  // any sample was added as SampleUse::kValidation.
  double validation_share = 0.1;
  // Goes on from the last epoch that finished, rather than starting afresh. The samples may differ.
  bool resume = false;
  // Both are called on the thread that trains. They may save the model, but not change the trainer.
  std::function<void(const Epoch&)> on_epoch;
  std::function<bool()> is_cancelled;  // asked before each epoch, and often during it
};

struct TrainingReport {
  std::vector<Epoch> epochs;
  std::size_t training_samples = 0;
  std::size_t validation_samples = 0;
  // If so, the head is as the last epoch that finished left it.
  bool cancelled = false;
};

// Where a model was cut.
struct HeadInfo {
  std::string layer;         // the first one that is replaced
  std::size_t features = 0;  // the values that it reads
};

enum class SampleUse : std::uint8_t { kTraining, kValidation };

// The samples and the new head for one model. It is for one thread at a time. A call that fails
// leaves it as it was.
class Trainer {
 public:
  // Each copies what it needs, and never writes to the original.
  DABNN_API static Result<Trainer> from_file(const std::string& path,
                                             const TrainerOptions& options = {});
  DABNN_API static Result<Trainer> from_bytes(const void* data, std::size_t size,
                                              const TrainerOptions& options = {});

  DABNN_API Trainer(Trainer&& other) noexcept;
  DABNN_API Trainer& operator=(Trainer&& other) noexcept;
  DABNN_API ~Trainer();

  // The frozen part. It has the inputs and the preprocessing that the new model will have.
  DABNN_API const Model& backbone() const;
  DABNN_API const HeadInfo& head() const;

  // Runs the backbone, and keeps the features. `inputs` are as for Session::run, and `label` counts
  // from 0. NaN is refused, in the inputs or the features.
  DABNN_API Status add(List<Input> inputs, std::size_t label, SampleUse use = SampleUse::kTraining);
  // The same for a model of one image, with its preprocessing.
  DABNN_API Status add_frame(const Frame& frame, std::size_t label,
                             SampleUse use = SampleUse::kTraining);
  // Forgets the samples, and keeps the head.
  DABNN_API Status clear_samples();

  DABNN_API std::size_t sample_count() const;
  // What counts against TrainerOptions::memory_bytes so far.
  DABNN_API std::uint64_t memory_bytes() const;

  // Needs two classes or more, and unless it resumes, a training sample of each.
  DABNN_API Result<TrainingReport> train(const TrainingOptions& options = {});

  // The new model, as the contents of a .dab file, once an epoch has finished.
  DABNN_API Result<std::vector<std::uint8_t>> to_bytes() const;
  // Writes that whole or not at all. The original's file is refused, under any name.
  DABNN_API Status save(const std::string& path) const;
  // Finds what would keep `save` from writing there, before any time is spent on training.
  DABNN_API Status check_save_path(const std::string& path) const;

 private:
  struct State;
  explicit Trainer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace dabnn
