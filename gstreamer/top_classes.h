// The message that tells an application what is in a frame.
#pragma once

#include <optional>

#include "dabnn/model.h"
#include "score_meaning.h"
#include "tensor_caps.h"

namespace dabnn::gst {

// Registers the type of the message's `text`. Call it once, as the plugin loads.
void register_readable_text();

// Ranks classes as `dabnn run` does.
class TopClasses {
 public:
  // Gives nothing unless the first output is a score for each class, or is itself the best classes.
  // A single score is that of class 1, against class 0.
  static std::optional<TopClasses> of(const Model& model, const command::ScoreMeaning& meaning);

  // A structure named "dabnn", with the best `count` classes in `output`, the model's first.
  GstStructure* describe(const TensorBytes& output, std::size_t count) const;

 private:
  struct Guess {
    gint index;
    double score;
    double probability;
  };

  std::vector<Guess> score_classes(std::vector<double> scores) const;
  std::vector<Guess> best(const TensorBytes& output, std::size_t count) const;
  std::string label_of(gint index) const;

  const TensorType* type_ = nullptr;
  command::ScoreMeaning meaning_;
  bool has_scores_ = true;
  std::vector<std::string> labels_;  // fit to show
};

}  // namespace dabnn::gst
