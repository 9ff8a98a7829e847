#pragma once

#include <memory>
#include <optional>

#include "commands.h"
#include "samples.h"

namespace dabnn::command {

// A model whose first output is a score for each class, or is itself the best classes.
class Classifier {
 public:
  static Result<std::unique_ptr<Classifier>> load(const Options& options);

  const Model& model() const { return model_; }
  const std::vector<std::string>& labels() const { return labels_; }
  bool has_scores() const { return has_scores_; }
  // Not known for a model that gives classes and has no label names.
  std::optional<std::size_t> class_count() const;

  Status run(const std::vector<Input>& inputs);
  Status run(const Frame& frame);
  Status run_image_file(const std::string& path);

  // These are about the last run. Of equal scores the first class wins, and NaN loses.
  std::vector<std::size_t> best(std::size_t count) const;
  const std::vector<float>& scores() const { return outputs_.values[0]; }
  double log_probability(std::size_t index) const;
  double inference_seconds() const { return inference_seconds_; }

 private:
  Classifier(const Model& model, Session session);

  Model model_;
  Session session_;
  FloatOutputs outputs_;
  bool has_scores_;
  std::vector<std::string> labels_;
  std::optional<Preprocessing> preprocessing_;
  std::vector<float> image_;
  double inference_seconds_ = 0;
};

}  // namespace dabnn::command
