// Where a tensor lies while a model runs, and in what form.
#pragma once

#include <cstddef>

#include "encoding.h"

namespace dabnn {

struct View {
  Encoding encoding;
  std::size_t slot = 0;  // which block of memory: the arena, the constants or a caller's buffer
  // These are in bytes. Only floats can have gaps between pixels, as part of a wider tensor.
  std::size_t offset = 0;
  std::size_t pixel_stride = 0;
  std::size_t plane_stride = 0;

  std::size_t floats_per_pixel() const { return pixel_stride / sizeof(float); }
};

}  // namespace dabnn
