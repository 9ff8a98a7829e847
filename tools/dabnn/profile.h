// Shows where an inference's time goes. A transformer has hundreds of layers, and nobody can add
// those up by eye, so a profile is the totals by operation and the few slowest layers, with bars.
#pragma once

#include <string>
#include <vector>

#include "dabnn/model.h"

namespace dabnn::command {

struct TimedLayer {
  const LayerInfo* info = nullptr;
  double ms = 0;
  bool on_dsp = false;
};

struct OperationTotal {
  std::string operation;
  std::size_t layers = 0;
  double ms = 0;
};

// The slowest comes first. A product counts as one operation whatever is fused after it, such as
// "Conv" or "binary Conv". Other layers count by all that they do.
std::vector<OperationTotal> totals_by_operation(const std::vector<TimedLayer>& layers);

// Both cut names and operations to fit `width` columns.
std::string format_profile(const std::vector<TimedLayer>& layers, std::size_t width);
std::string format_every_layer(const std::vector<TimedLayer>& layers, std::size_t width);

}  // namespace dabnn::command
