// What `onnx2bnn` and `dabnn` can both be told about a classifier of images.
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

}  // namespace dabnn
