// JDAI-CV/dabnn's API, as a thin layer, so that its programs work after recompiling. New programs
// do better with dabnn.h. docs/migrating.md lists the differences.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

#include "dabnn/export.h"
#include "dabnn/mat.h"

namespace bnn {

// It throws std::invalid_argument for a file that can't be opened or an input of the wrong size,
// std::out_of_range for an unknown name, and std::runtime_error for all else. It is for one thread
// at a time.
class Net {
 public:
  DABNN_API static std::shared_ptr<Net> create();
  DABNN_API ~Net();

  // These take that project's files and ours, and keep a copy.
  DABNN_API void read(const std::string& path);
  DABNN_API void read_buf(const void* data, std::size_t size);
  // With no length, this has to trust that `data` holds a whole, sound file: otherwise it can read
  // outside it. Prefer the call above.
  DABNN_API void read_buf(const void* data);

  // Takes an image as H * W * C floats in NHWC order, whatever the ONNX model's layout.
  DABNN_API void run(const void* input);
  DABNN_API void run(const float* input, std::size_t count);

  // Returns that layer's own value from the last run. The next run overwrites it. The first request
  // for an inner layer plans the model again and repeats the last run.
  DABNN_API std::shared_ptr<Mat> get_blob(const std::string& name);

  // Prints the last run's time in each layer.
  DABNN_API void print_time() const;
  void prepare() {}  // reading does it all

  bool optimize = true;   // cleared before reading, it selects the portable kernels
  bool run_fconv = true;  // these two have no effect: every layer runs
  bool strict = true;

 private:
  class State;
  Net();
  State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace bnn
