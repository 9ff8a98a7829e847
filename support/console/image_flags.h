// What `onnx2bnn` and `dabnn` can both be told about a classifier of images: how pixels become its
// input, and its classes' names. The converter stores these, and each of the command's flags
// replaces its own part of what is stored.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dabnn/image.h"

namespace dabnn {

struct ImageFlags {
  // Each returns `stored` with what the flags change about it.
  Result<std::optional<Preprocessing>> preprocessing(std::optional<Preprocessing> stored) const;
  Result<std::vector<std::string>> labels(std::vector<std::string> stored) const;

  std::optional<float> divisor;
  std::vector<float> mean;
  std::vector<float> deviation;
  std::optional<float> crop;
  bool stretch = false;
  bool bgr = false;
  std::string label_file;
};

// Such as "(pixel - [127.50, 127.50, 127.50]) / [51.00, 51.00, 51.00]".
std::string describe_normalization(const Preprocessing& preprocessing);

}  // namespace dabnn
