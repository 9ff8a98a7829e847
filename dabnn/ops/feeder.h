#pragma once

#include <vector>

#include "conv_layout.h"
#include "step.h"

namespace dabnn {

// Gives a convolution's kernel its input, a band of rows at a time, so that the band stays in the
// L1 cache while every block of filters passes over it. As needed, a band is staged (copied with
// its padding), and for a binary kernel it is then paired.
class Feeder {
 public:
  // `flip` is what a quantized input's bytes are XORed with.
  Feeder(const ConvLayout& layout, const Conv& conv, std::uint8_t flip);

  // The most output pixels in a band.
  std::size_t band_pixels() const { return band_rows_ * layout_.out_width; }
  // About how much input each further output pixel brings into the cache.
  std::size_t bytes_per_pixel() const;
  std::uint64_t scratch_bytes() const { return scratch_bytes_; }

  // What is staged in some scratch memory. A caller that feeds a row at a time keeps one, and then
  // rows are staged ahead, rather than again for each window that covers them.
  struct Staged {
    const std::uint8_t* image = nullptr;
    Range rows;
  };

  // Returns the task for `pixels` of one image, but for the weights. `staged` may be null.
  kernels::ConvTask feed(const std::uint8_t* image, std::size_t group, Range pixels,
                         std::uint8_t* scratch, Staged* staged) const;

 private:
  std::size_t input_rows(std::size_t output_rows) const;
  void plan_band();
  void plan_runs();
  void stage_pixels(const std::uint8_t* from, std::size_t group, std::uint8_t* to) const;
  void stage(const std::uint8_t* image, std::size_t group, Range rows, std::uint8_t* to) const;
  void pair(std::size_t rows, std::size_t last_position, std::uint8_t* scratch,
            kernels::ConvTask& task) const;

  ConvLayout layout_;
  std::uint8_t flip_;
  std::int32_t zero_point_;
  bool pairs_;
  std::size_t padded_width_;
  // What the kernel reads is a grid of positions. They are the padded input's pixels, except for
  // pairs of whole rows of taps, of which there is one for each output column.
  bool positions_are_outputs_;
  std::size_t row_positions_;
  std::size_t position_bytes_ = 0;
  std::size_t band_rows_ = 1;
  std::size_t most_input_rows_ = 1;

  std::vector<std::uint32_t> positions_;  // of a band's output pixels
  std::vector<std::uint32_t> segment_positions_;
  std::vector<kernels::Run> runs_;

  // Scratch memory holds the staged rows, then these.
  std::size_t paired_at_ = 0;
  std::size_t counts_at_ = 0;
  std::size_t terms_at_ = 0;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace dabnn
