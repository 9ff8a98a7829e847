// The frozen part of a model, loaded and ready to turn samples into features.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cut.h"
#include "dabnn/trainer.h"

namespace dabnn::train {

class Backbone {
 public:
  static Result<Backbone> load(const Cut& cut, const TrainerOptions& options);

  const Model& model() const { return model_; }

  // The features are all finite, and last until the next call.
  Result<std::span<const float>> features_of(List<Input> inputs);

 private:
  Backbone(const Model& model, Session session, std::string layer);

  Model model_;
  Session session_;
  std::string layer_;  // that reads the features
  std::vector<std::vector<float>> outputs_;
};

}  // namespace dabnn::train
