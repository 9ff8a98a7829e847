// Layers work on floats, while a model's inputs and outputs may be integers or booleans.
#pragma once

#include <vector>

#include "dabnn/status.h"
#include "dabnn/tensor.h"

namespace dabnn {

// Stands between a caller's buffer and the floats that layers work on. A buffer of floats is used
// where it lies; one of whole numbers is converted.
class PortBuffer {
 public:
  // `role` is "input" or "output". `info` outlives this.
  PortBuffer(const char* role, const TensorInfo& info);

  Status check(const Input& buffer) const;
  // Returns where the layers read it. It refuses integers that a float can't hold.
  Result<const float*> load(const Input& input);
  // Returns where the layers write it; `store` then completes it.
  float* target(const Output& output);
  void store(const Output& output) const;

 private:
  const char* role_;
  const TensorInfo& info_;
  std::vector<float> converted_;
};

}  // namespace dabnn
