// The addends of a layer's sums, for one size of image.
//
// A binary kernel sees padding as clear bits, that is as -1. What the model pads with instead
// depends only on which taps are outside the image. So pixels fall into a few classes, each with a
// row of addends, and no pass over the output is needed afterwards. Other layers have one row.
#pragma once

#include <vector>

#include "product/packed_weights.h"

namespace dabnn {

class BorderCorrections {
 public:
  // At most what the constructor allocates.
  static std::uint64_t bytes(const Product& product, const Geometry& geometry);

  BorderCorrections(const Product& product, const PackedWeights& weights, const Geometry& geometry);

  // As the kernel packs them. Null for floats.
  const std::uint8_t* addends() const { return addends_.data(); }
  // Where each output pixel's row starts. Null unless the layer is binary.
  const std::uint32_t* rows() const { return rows_.empty() ? nullptr : rows_.data(); }

 private:
  AlignedBytes addends_;
  std::vector<std::uint32_t> rows_;
};

}  // namespace dabnn
