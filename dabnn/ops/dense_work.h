// How a dense layer offers its multiplying to another processor, such as the DSP.
#pragma once

#include <cstdint>
#include <vector>

#include "context.h"

namespace dabnn {

// Rows of packed input, each to be multiplied by every filter. Both are plain strings of
// `row_bytes`. A binary sum is the number of bits that differ; an int8 one is that of the products
// of signed bytes.
struct DenseShape {
  bool binary = false;
  std::size_t rows = 0;
  std::size_t row_bytes = 0;
  std::size_t filters = 0;
};

class DenseWeights {
 public:
  virtual ~DenseWeights() = default;
  virtual DenseShape shape() const = 0;
  virtual void read_filter(std::size_t index, std::uint8_t* bytes) const = 0;
};

// A dense layer, cut so that something else can do its multiplying. The CPU keeps the epilogue, so
// the results don't depend on who did.
class DenseWork : public DenseWeights {
 public:
  // Why the layer can't be cut so, or null. Nothing else may be called unless it is null.
  virtual const char* obstacle() const = 0;
  // What each filter's sum leaves out. It reads all weights, so the caller keeps the result.
  virtual std::vector<std::int32_t> constants() const = 0;
  virtual void read_inputs(const Context& context, std::uint8_t* rows,
                           std::size_t stride) const = 0;
  // `sums` has `stride` values for each row.
  virtual void finish(const Context& context, const std::int32_t* sums, std::size_t stride,
                      const std::vector<std::int32_t>& constants) const = 0;
};

}  // namespace dabnn
