// How a product is cut up so that its input stays in the L1 cache.
//
// The input is taken a band of rows at a time. The band's output pixels are then taken a chunk at a
// time, and every block of filters streams past that chunk. There is no im2col buffer.
#pragma once

#include "product/product.h"

namespace dabnn {

// Arithmetic alone: it allocates nothing.
struct Tiling {
  // `pixel_stride` is the input's.
  Tiling(const Product& product, const Geometry& geometry, std::size_t pixel_stride);

  // Whether a band's rows are first copied: to pad them, to pick out a group, or to widen bytes.
  bool staged = false;
  std::uint64_t staged_bytes = 0;
  std::size_t band_pixels = 0;
  // A few pixels left over join the last chunk, up to band.chunk_pixels, rather than fetch every
  // filter again.
  std::size_t chunk_pixels = 0;
  kernels::BandShape band;
  kernels::InputSizes sizes;
};

}  // namespace dabnn
