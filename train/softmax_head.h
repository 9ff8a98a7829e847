// A dense layer that learns to classify: softmax regression, by stochastic gradient descent.
//
// Two things spare it any tuning. The features are centred and scaled until a sample's squared
// length is about 1, so that one learning rate suits every backbone. And an epoch ends on the mean
// of the weights that it passed through, which cancels the noise of single steps (Polyak
// averaging).
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "operators.h"
#include "sample_sets.h"

namespace dabnn::train {

struct Score {
  double loss;
  double accuracy;
};

class SoftmaxHead {
 public:
  using IsCancelled = std::function<bool()>;

  // Starts from zeros, with the scaling that suits `training`, which is not empty.
  SoftmaxHead(const SampleList& training, std::size_t features, std::size_t classes);

  // The most memory that training such a head takes.
  static std::uint64_t training_bytes(std::size_t features, std::size_t classes);

  std::size_t classes() const { return classes_; }
  int epochs() const { return epochs_; }

  // These give nothing if they are cancelled.
  // The head after one more pass over `samples`, in their order.
  std::optional<SoftmaxHead> after_epoch(const SampleList& samples,
                                         const IsCancelled& is_cancelled) const;
  // It is NaN for no samples.
  std::optional<Score> score(const SampleList& samples, const IsCancelled& is_cancelled) const;

  // The same function, of features that are not centred and scaled.
  Conv to_layer() const;

 private:
  // A class's weights end in its bias, which meets a constant after the features.
  std::size_t row_length() const { return means_.size() + 1; }
  // Calls `use` with each sample's position and scaled features. Returns false if cancelled.
  bool visit(const SampleList& samples, const IsCancelled& is_cancelled,
             const std::function<void(std::size_t, std::span<const float>)>& use) const;

  std::size_t classes_;
  std::vector<float> means_;
  std::vector<float> scales_;
  std::vector<float> weights_;  // a row for each class
  int epochs_ = 0;
};

}  // namespace dabnn::train
