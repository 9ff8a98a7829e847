// Training from a stream of samples, in the order that NNStreamer's tensor_trainer takes them.
//
// Each epoch is so many buffers to train on, and then so many to validate with. A buffer holds the
// model's inputs and then a label. A source may send each epoch's samples anew, or just end: the
// epochs that are left then run on the features of the last set.
#pragma once

#include <functional>

#include "dabnn/trainer.h"
#include "input_reader.h"

namespace dabnn::gst {

class TrainingStream {
 public:
  // Reads the element's properties. The functions are as in TrainingOptions.
  static Result<std::unique_ptr<TrainingStream>> create(gpointer element,
                                                        std::function<void(const Epoch&)> on_epoch,
                                                        std::function<bool()> is_cancelled);

  Status set_caps(const GstCaps* caps);
  // Trains for an epoch if this buffer completes one. The model is saved before the last is told.
  Status add(GstBuffer* buffer);
  // Starts the epoch under way again. Those that have finished stay.
  void flush() { received_ = 0; }
  // For the end of the stream.
  Status finish();

  bool is_done() const { return finished_ == epochs_; }

 private:
  TrainingStream(gpointer element, Trainer trainer);

  std::uint64_t samples_per_epoch() const { return training_samples_ + validation_samples_; }
  Result<std::size_t> last_label() const;
  Status run_epochs(guint count);

  gpointer element_;
  Trainer trainer_;
  std::size_t named_classes_ = 0;
  std::string save_path_;
  std::uint64_t training_samples_ = 0;
  std::uint64_t validation_samples_ = 0;
  guint epochs_ = 0;
  TrainingOptions training_;
  std::function<void(const Epoch&)> on_epoch_;

  std::unique_ptr<TensorReader> reader_;
  std::uint64_t received_ = 0;  // of this epoch's samples
  std::size_t highest_label_ = 0;
  guint finished_ = 0;  // epochs
};

}  // namespace dabnn::gst
