// Cutting a graph at a layer, and joining a new head to what is left.
//
// A binary or int8 layer rounds its own input, and so takes that step along when it is removed. The
// cut puts the step back as nodes of its own, which give each feature's level: 0 or 1 for a bit.
// The backbone and the new model share those nodes, so the head meets the very features it learned
// from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph.h"

namespace dabnn::train {

class Cut {
 public:
  // Cuts before the layer of that name, or with no name, before the last dense layer.
  static Result<Cut> make(Graph graph, const std::string& layer);

  const std::string& layer() const { return layer_; }
  std::size_t features() const { return element_count(graph_.shape(features_)); }

  // Its first output is the features. If those are levels, its second is what they were made from.
  Graph backbone() const;

  // The whole model, with the dense layer `head` over the features. It keeps the old first output's
  // name and final Softmax, and the other outputs that don't depend on the removed layer.
  Result<Graph> join(Conv head, std::vector<std::string> labels) const;

 private:
  Cut() = default;

  Graph graph_;
  std::string layer_;
  TensorId source_ = 0;    // what the removed layer read
  TensorId features_ = 0;  // of shape [1, N]
  bool has_levels_ = false;
  std::optional<Softmax> softmax_;
};

}  // namespace dabnn::train
