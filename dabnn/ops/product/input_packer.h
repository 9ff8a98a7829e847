// Gives a product's kernel its input, a band of rows at a time. Where the rows are not already as
// the kernel's contract wants them, they are first staged: copied, with their padding, into a
// thread's scratch memory. The kernel then packs them in its own way, if it has one.
#pragma once

#include "aligned_bytes.h"
#include "product/tiling.h"

namespace dabnn {

// What is staged in some scratch memory. A caller that computes a row at a time keeps one, and then
// rows are staged ahead, rather than again for each window that covers them.
struct StagedRows {
  const std::uint8_t* image = nullptr;
  Range rows;
};

class InputPacker {
 public:
  // `pixel_stride` is the input's.
  InputPacker(const Product& product, const Geometry& geometry, std::size_t pixel_stride);

  const Tiling& tiling() const { return tiling_; }
  std::uint64_t scratch_bytes() const {
    return tiling_.staged_bytes + round_up<std::uint64_t>(tiling_.sizes.packed, kCacheLine);
  }

  // Readies one group's input for at most a band of one image's output pixels. `staged` may be
  // null.
  kernels::InputTask pack_band(const std::uint8_t* image, std::size_t group, Range pixels,
                               std::uint8_t* scratch, StagedRows* staged) const;

 private:
  void stage_pixels(const std::uint8_t* from, std::size_t group, std::uint8_t* to) const;
  void stage(const std::uint8_t* image, std::size_t group, Range rows, std::uint8_t* to) const;

  Product product_;
  Geometry geometry_;
  std::size_t source_stride_;
  std::size_t pixel_bytes_;
  Tiling tiling_;
  AlignedBytes tables_;
};

}  // namespace dabnn
