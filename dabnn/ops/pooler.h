#pragma once

#include <vector>

#include "aligned_bytes.h"
#include "operators.h"
#include "registry.h"
#include "tail.h"

namespace dabnn {

// The inputs that each output along one axis pools.
std::vector<kernels::PoolSpan> pool_spans(const Extent& extent, std::int64_t size, PoolKind kind,
                                          std::int32_t overhang);

// Pools one output row at a time, from input rows that may lie anywhere.
class Pooler {
 public:
  Pooler(const Pool& pool, const Shape& input, Tail tail, const kernels::Registry& registry);

  const Tail& tail() const { return tail_; }
  const char* kernel_set() const { return set_.name; }
  std::size_t out_height() const { return rows_.size(); }
  std::size_t out_width() const { return columns_.size(); }
  // About how many vector instructions one image takes.
  std::uint64_t work() const;
  std::size_t scratch_bytes() const {
    return pointers_bytes() + out_width() * channels_ * sizeof(float);
  }

  // `row_at(y)` gives input row y, whose pixels are `stride` floats apart. It is asked in rising
  // order. `epilogue` is for the output row's first pixel.
  template <class RowAt>
  void pool_row(std::size_t out_y, RowAt row_at, std::size_t stride,
                const kernels::Epilogue& epilogue, std::uint8_t* scratch) const {
    auto** pointers = reinterpret_cast<const float**>(scratch);
    const kernels::PoolSpan& span = rows_[out_y];
    for (std::size_t i = 0; i < span.count; ++i) {
      pointers[i] = row_at(span.first + i * pool_.window.y.dilation);
    }
    pool_rows(span, stride, epilogue, scratch);
  }

 private:
  std::size_t pointers_bytes() const {
    return round_up(pool_.window.y.size * sizeof(float*), kCacheLine);
  }
  void pool_rows(const kernels::PoolSpan& span, std::size_t stride,
                 const kernels::Epilogue& epilogue, std::uint8_t* scratch) const;

  Pool pool_;
  std::size_t channels_;
  Tail tail_;
  const kernels::KernelSet& set_;
  decltype(kernels::KernelSet::finish) finish_;
  std::vector<kernels::PoolSpan> rows_;
  std::vector<kernels::PoolSpan> columns_;
};

}  // namespace dabnn
