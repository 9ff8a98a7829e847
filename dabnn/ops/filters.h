#pragma once

#include <vector>

#include "aligned_bytes.h"
#include "binary_base.h"
#include "conv_layout.h"

namespace dabnn {

// A convolution's weights, recoded into blocks for its kernel.
//
// Where packed weights have offsets, each group gets one more block, whose first filter is all
// ones. It gives the sum of each window, which the epilogue multiplies by the offsets.
class Filters {
 public:
  // `flip` is what a quantized input's bytes are XORed with.
  Filters(const Conv& conv, const ConvLayout& layout, std::uint8_t flip);

  // Points `task` at one block of a group, for the output pixels from `first_pixel` on.
  void select(std::size_t group, std::size_t block, std::size_t first_pixel,
              kernels::ConvTask& task) const;

  // Undoes the recoding of one binary or int8 filter of the first group: tap after tap, as the
  // input.
  void read_back(const ConvLayout& layout, std::size_t index, std::uint8_t* taps) const;

  // Null if there is no block of window sums.
  const float* offsets() const { return offsets_.empty() ? nullptr : offsets_.data(); }
  std::size_t bytes() const { return blocks_ * block_bytes_; }

 private:
  std::uint8_t* first_step(const ConvLayout& layout, std::size_t lane) const;
  void add_depthwise(const Conv& conv, const ConvLayout& layout, std::size_t channel);
  void add(const Conv& conv, const ConvLayout& layout, std::size_t group, std::size_t index,
           const std::vector<std::uint8_t>& taps);

  bool binary_;
  std::size_t tile_channels_;
  std::size_t blocks_per_group_;
  std::size_t blocks_ = 0;
  std::size_t block_bytes_ = 0;
  std::int32_t input_zero_ = 0;
  AlignedBytes weights_;
  std::vector<float> offsets_;
  std::vector<std::int32_t> int_base_;
  BinaryBase binary_base_;
};

}  // namespace dabnn
