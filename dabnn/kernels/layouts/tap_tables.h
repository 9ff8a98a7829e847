// How most kernels find a window's input without copying it: by two tables.
//
// What they read is a grid of positions, which are the band's pixels or a packed form of them. One
// table gives the position at which each output pixel's window starts. The other lists the window
// as runs of consecutive memory. That is all that an inner loop knows of taps, strides and
// dilation.
//
//     unit      what one pass of an inner loop takes of each filter: a float, 4 or 8 bytes, 64 bits
//     segment   a part of a filter that is padded to whole units: one tap, or one row of taps
//     run       units that are consecutive in the input
#pragma once

#include "product_kernel.h"

namespace dabnn::kernels {

struct Segments {
  // Takes whole rows of taps where that wastes less: three taps of 16 bits fit one 64-bit unit.
  Segments(const FilterShape& filter, std::size_t tap_bytes, std::size_t unit_bytes);

  std::size_t all_units() const { return count * units; }

  std::size_t taps = 1;  // these three describe one segment
  std::size_t bytes = 0;
  std::size_t units = 0;
  std::size_t count = 0;
};

struct Grid {
  std::size_t row_positions = 0;
  std::size_t column_stride = 0;  // positions from one output pixel's window to the next one's
  std::size_t position_bytes = 0;
  std::size_t unit_bytes = 0;
  std::uint32_t longest_run = UINT32_MAX;

  InputSizes reads(const BandShape& band) const;
};

struct Run {
  std::uint32_t offset;  // in bytes, from the window's first position
  std::uint32_t units;   // at least 1
};

// What an inner loop gets: one block of filters, for some pixels.
struct TapTask {
  const std::uint8_t* input = nullptr;
  const std::uint32_t* positions = nullptr;  // pixel p starts at positions[p] * position_bytes
  std::size_t position_bytes = 0;
  std::size_t pixels = 0;
  const Run* runs = nullptr;
  std::size_t run_count = 0;
  const std::uint8_t* weights = nullptr;  // unit after unit, each for all of the block's filters
  const std::uint8_t* addends = nullptr;
  const std::uint32_t* addend_rows = nullptr;

  [[gnu::always_inline]] const float* float_addends(std::size_t pixel) const {
    return reinterpret_cast<const float*>(addends) + addend_rows[pixel];
  }
  [[gnu::always_inline]] const std::int32_t* whole_addends() const {
    return reinterpret_cast<const std::int32_t*>(addends);
  }
};

// The lists lie in memory that the caller gives.
struct TapTables {
  static std::uint64_t list_bytes(const BandShape& band, const Segments& segments,
                                  const Grid& grid);
  TapTables(const BandShape& band, const Segments& segments, const Grid& grid, std::uint8_t* lists);

  // The task for the first block of `product`. `input` is the grid's first position.
  TapTask first_task(const ProductTask& product, const std::uint8_t* input) const {
    return {.input = input,
            .positions = positions + product.input.first_pixel,
            .position_bytes = position_bytes,
            .pixels = product.input.pixels,
            .runs = runs,
            .run_count = run_count,
            .weights = product.weights,
            .addends = product.addends,
            .addend_rows = product.addend_rows};
  }

  std::size_t position_bytes;
  std::uint32_t* positions;          // of each output pixel's window
  std::uint32_t* segment_positions;  // within a window
  Run* runs;
  std::size_t run_count = 0;
};

// An inner loop's tile and speed. Filters lie in its vectors' lanes, so there is no horizontal sum.
struct TileLoop {
  TileSize tile;
  std::size_t lanes = 1;
  std::size_t instructions = 1;  // for one vector of sums and one unit

  std::uint64_t cost(const ProductShape& shape, std::size_t units) const;
};

}  // namespace dabnn::kernels
