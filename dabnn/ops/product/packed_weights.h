// A convolution's weights, as its kernel packs them: for each group, blocks of filters.
//
// Kernels of bits and bytes multiply what is stored, and the model's values may differ from that by
// an offset or a zero point. Padding, too, is only clear bits to a kernel. What all that adds to
// each filter's sum is worked out here, tap by tap, so that no size of image is needed.
#pragma once

#include <vector>

#include "aligned_bytes.h"
#include "product/product.h"

namespace dabnn {

// The plain filter whose sum is a window's own.
std::vector<std::uint8_t> filter_of_ones(const Product& product);

// Writes one of the file's filters in the plain layout that kernels pack from.
void read_plain_filter(const Conv& conv, const Product& product, std::size_t index,
                       std::uint8_t* taps);

class PackedWeights {
 public:
  // At most what the constructor allocates.
  static std::uint64_t bytes(const Product& product);

  PackedWeights(const Conv& conv, const Product& product);

  // Each group's blocks, and then its block of ones if there are offsets.
  static std::size_t group_blocks(const Product& product) {
    return product.blocks_per_group() + (product.has_offsets ? 1 : 0);
  }
  const std::uint8_t* blocks() const { return blocks_.data(); }
  // For each output channel. Null if there are none.
  const float* offsets() const { return offsets_.empty() ? nullptr : offsets_.data(); }

  // For each filter of each block: its addend where no tap is padding. Empty for floats.
  const std::vector<double>& addends() const { return addends_; }
  // For each of those filters and each tap: what is added if that tap is padding. Empty unless the
  // layer is binary and padded.
  const std::vector<double>& padding_terms() const { return padding_terms_; }

 private:
  void add_block(const Conv& conv, const Product& product, const kernels::PlainFilters& filters,
                 std::size_t group, std::size_t block);
  void add_levels(const Binarizer& binarizer, const Product& product, const std::uint8_t* taps,
                  std::size_t first_channel, std::size_t lane);

  AlignedBytes blocks_;
  std::vector<float> offsets_;
  std::vector<double> addends_;
  std::vector<double> padding_terms_;
  bool channels_alike_ = false;  // all have the same offset and padding
};

}  // namespace dabnn
