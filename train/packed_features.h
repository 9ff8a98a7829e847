// One sample's features, kept small with no loss.
//
// Features from a binary or quantized backbone take few different values. Those are listed once, as
// in a picture's palette, and each feature is an index of 1, 2, 4 or 8 bits into the list. Where
// that would save nothing, the features stay floats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dabnn::train {

class PackedFeatures {
 public:
  // None of `values` is NaN.
  explicit PackedFeatures(std::span<const float> values);

  // `values` is as long as those that were packed.
  void unpack(std::span<float> values) const;

  std::size_t bytes() const { return bytes_.size(); }

 private:
  std::vector<std::uint8_t> bytes_;  // the palette and then the indices, or else the floats
  std::uint16_t levels_ = 0;         // the palette's length, or 0 for floats
};

}  // namespace dabnn::train
