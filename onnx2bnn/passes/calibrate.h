// `--int8`: the one pass that changes a model's answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph.h"

namespace dabnn::converter {

// How the quantized model compares with the exact one, on the samples it was calibrated on.
struct Agreement {
  std::size_t layers = 0;  // that became int8
  std::size_t samples = 0;
  double relative_error = 0;  // over all outputs, in the L2 norm
  // The share of samples with the same best class, if the first output is a list of scores.
  std::optional<double> same_top1;
};

// Turns float layers into int8 ones, with the ranges that their inputs take on the samples.
// `sample_files` has one .npy file for each input. `graph` is ready to be written.
Agreement calibrate(Graph& graph, const std::vector<std::string>& sample_files);

}  // namespace dabnn::converter
