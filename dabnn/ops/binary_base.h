// The constants of a binary convolution: everything that its kernel's popcounts leave out.
//
// The kernel sees padding as clear bits, that is as -1, and sees no offsets. What the model pads
// with instead depends only on which taps are outside the image, so pixels fall into a few border
// classes, each with a row of corrections. No pass over the output is needed afterwards.
#pragma once

#include <span>
#include <vector>

#include "conv_layout.h"
#include "step.h"

namespace dabnn {

class BinaryBase {
 public:
  BinaryBase() = default;
  // `lanes` is the length of a row: the channels of all blocks.
  BinaryBase(const ConvLayout& layout, std::size_t lanes);

  // Fills in one lane. `taps` holds the filter's weights, `tap_bytes` for each tap. They read the
  // `channels` channels of `binarizer`, and `constant` is the filter's sum if no bit is counted.
  void set(std::size_t lane, const std::uint8_t* taps, std::size_t tap_bytes,
           const Binarizer& binarizer, Range channels, double constant);

  const float* values() const { return values_.data(); }
  // Where each output pixel's row starts.
  const std::uint32_t* rows() const { return rows_.data(); }

 private:
  void describe_channels(const Binarizer& binarizer, Range channels);

  Window window_;
  std::size_t lanes_ = 0;
  double origin_ = 0;
  std::vector<Range> y_classes_;  // the taps that are inside the image
  std::vector<Range> x_classes_;
  std::vector<float> values_;
  std::vector<std::uint32_t> rows_;

  Range described_;
  bool channels_alike_ = false;
};

}  // namespace dabnn
