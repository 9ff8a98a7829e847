#include "training_stream.h"

#include <algorithm>
#include <cmath>

#include "errors.h"

namespace dabnn::gst {

TrainingStream::TrainingStream(gpointer element, Trainer trainer)
    : element_(element), trainer_(std::move(trainer)) {}

Result<std::unique_ptr<TrainingStream>> TrainingStream::create(
    gpointer element, std::function<void(const Epoch&)> on_epoch,
    std::function<bool()> is_cancelled) {
  const Properties properties(element);
  DABNN_ASSIGN_OR_RETURN(const std::string path, properties.model_path());
  const TrainerOptions options{.labels = split(properties.text("labels"), ","),
                               .from_layer = properties.text("from"),
                               .memory_bytes = std::uint64_t{properties.number("memory")} << 20,
                               .session = properties.session()};
  DABNN_ASSIGN_OR_RETURN(Trainer trainer, Trainer::from_file(path, options));
  std::unique_ptr<TrainingStream> stream(new TrainingStream(element, std::move(trainer)));
  stream->named_classes_ = options.labels.size();
  stream->save_path_ = properties.text("model-save-path");
  stream->training_samples_ = properties.number("num-training-samples");
  stream->validation_samples_ = properties.number("num-validation-samples");
  stream->epochs_ = properties.number("epochs");
  stream->training_ = {.epochs = 1,
                       .seed = properties.number("seed"),
                       .validation_share = 0,
                       .resume = true,
                       .is_cancelled = std::move(is_cancelled)};
  stream->on_epoch_ = std::move(on_epoch);

  if (stream->training_samples_ == 0)
    return invalid_argument("set the property `num-training-samples`");
  if (stream->save_path_.empty()) return invalid_argument("set the property `model-save-path`");
  DABNN_RETURN_IF_ERROR(stream->trainer_.check_save_path(stream->save_path_));
  const std::size_t inputs = stream->trainer_.backbone().inputs().size();
  if (const guint said = properties.number("num-inputs"); said != 0 && said != inputs)
    return invalid_argument("`num-inputs` is ", said, ", but the model has ", inputs);
  return stream;
}

Status TrainingStream::set_caps(const GstCaps* caps) {
  const bool is_first = std::exchange(reader_, nullptr) == nullptr;
  DABNN_ASSIGN_OR_RETURN(auto reader, TensorReader::create(trainer_.backbone(), caps, 1));
  const std::size_t length = element_count(reader->last_format().shape);
  if (length > 1 && named_classes_ != 0 && length != named_classes_) {
    return invalid_argument("a label has ", length, " values, but the property `labels` names ",
                            named_classes_, " classes");
  }
  if (is_first && reader->takes_image()) warn_if_no_preprocessing(element_, trainer_.backbone());
  reader_ = std::move(reader);
  return {};
}

// A label is a class's number, or a value for each class, of which its own is the largest.
Result<std::size_t> TrainingStream::last_label() const {
  const std::vector<double> values =
      values_of(*reader_->last_format().type, reader_->last_tensor());
  if (values.size() == 1) {
    if (values[0] >= 0 && values[0] <= G_MAXINT && values[0] == std::trunc(values[0]))
      return static_cast<std::size_t>(values[0]);
    return invalid_argument("its label is not a class's number");
  }
  const auto largest = std::ranges::max_element(values);
  if (std::ranges::any_of(values, [](double x) { return std::isnan(x); }) ||
      std::ranges::count(values, *largest) != 1) {
    return invalid_argument("its label is not one-hot");
  }
  return static_cast<std::size_t>(largest - values.begin());
}

Status TrainingStream::add(GstBuffer* buffer) {
  if (!reader_) return invalid_argument("a buffer came before its caps");
  if (received_ == 0) DABNN_RETURN_IF_ERROR(trainer_.clear_samples());
  const Status added = [&]() -> Status {
    DABNN_ASSIGN_OR_RETURN(const std::vector<Input> inputs, reader_->read(buffer));
    DABNN_ASSIGN_OR_RETURN(const std::size_t label, last_label());
    highest_label_ = std::max(highest_label_, label);
    const bool trains = received_ < training_samples_;
    return trainer_.add(inputs, label, trains ? SampleUse::kTraining : SampleUse::kValidation);
  }();
  if (!added.ok()) return within(text("sample ", received_, " of epoch ", finished_ + 1), added);
  if (++received_ < samples_per_epoch()) return {};
  received_ = 0;
  // Without names, the trainer knows of no class above the highest that it has met.
  const std::size_t last_class = element_count(reader_->last_format().shape) - 1;
  if (named_classes_ == 0 && highest_label_ < last_class)
    return invalid_argument("class ", last_class, " is empty, with no sample to train on");
  return run_epochs(1);
}

Status TrainingStream::run_epochs(guint count) {
  for (guint i = 0; i < count; ++i) {
    DABNN_ASSIGN_OR_RETURN(const TrainingReport report, trainer_.train(training_));
    if (report.cancelled) break;
    if (++finished_ == epochs_) DABNN_RETURN_IF_ERROR(trainer_.save(save_path_));
    on_epoch_(report.epochs[0]);
  }
  return {};
}

Status TrainingStream::finish() {
  if (is_done()) return {};
  if (trainer_.sample_count() == samples_per_epoch()) return run_epochs(epochs_ - finished_);
  const std::string shortfall = text("the stream ended after ", received_, " of the ",
                                     samples_per_epoch(), " samples of epoch ", finished_ + 1);
  if (finished_ == 0) return invalid_argument(shortfall, ", so no model is saved");
  post_warning(element_, shortfall + ", so the model is saved as the epoch before left it");
  epochs_ = finished_;
  return trainer_.save(save_path_);
}

}  // namespace dabnn::gst
