#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "dabnn/status.h"
#include "dabnn/tensor.h"

namespace dabnn {

struct Program;

// Returns the library's version, such as "1.2.3".
const char* version();

// Returns the instruction sets that this build can use on this CPU, from "portable" to the best.
std::vector<std::string> instruction_sets();

// Returns the kernels that layers of 64 channels get on this CPU, for diagnosis.
std::vector<std::string> preferred_kernels();

struct ModelOptions {
  // The best instruction set that kernels may use: one of instruction_sets(), or empty for any.
  std::string instruction_set;
};

// One step of an inference. Operators that were fused at load time make one layer.
struct LayerInfo {
  std::string name;       // of its first ONNX node
  std::string operation;  // such as "Conv+Add+Binarize"
  std::string kernel;
  std::string note;  // for a convolution or dense layer that isn't binary, why not
  std::vector<std::int64_t> output_shape;  // channels last
  std::uint64_t multiply_adds = 0;
  bool binary = false;  // it multiplies packed bits by packed bits
};

// A verified network, with its weights packed for this CPU. It never changes, so any number of
// threads and sessions can share it, and copying it copies a pointer.
//
// Each loader copies what it needs: the file, bytes or descriptor may go once it returns.
class Model {
 public:
  static Result<Model> from_file(const std::string& path, const ModelOptions& options = {});
  // `data` needs no alignment.
  static Result<Model> from_bytes(const void* data, std::size_t size,
                                  const ModelOptions& options = {});
  // Reads `length` bytes at `offset`. It neither moves nor closes the descriptor.
  static Result<Model> from_descriptor(int descriptor, std::uint64_t offset, std::uint64_t length,
                                       const ModelOptions& options = {});

  const std::vector<TensorInfo>& inputs() const;
  const std::vector<TensorInfo>& outputs() const;
  const std::vector<LayerInfo>& layers() const;

  std::size_t file_bytes() const;
  // What a session allocates: one arena, and scratch memory for each of its threads.
  std::size_t arena_bytes() const;
  std::size_t scratch_bytes_per_thread() const;

 private:
  friend class Session;
  explicit Model(std::shared_ptr<const Program> program);

  std::shared_ptr<const Program> program_;
};

}  // namespace dabnn
