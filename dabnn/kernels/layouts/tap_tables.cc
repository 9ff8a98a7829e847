#include "layouts/tap_tables.h"

#include <algorithm>

namespace dabnn::kernels {

Segments::Segments(const FilterShape& filter, std::size_t tap_bytes, std::size_t unit_bytes) {
  const std::size_t by_rows = divide_up(filter.x.taps * tap_bytes, unit_bytes);
  const std::size_t by_taps = filter.x.taps * divide_up(tap_bytes, unit_bytes);
  if (filter.x.dilation == 1 && by_rows < by_taps) taps = filter.x.taps;
  bytes = taps * tap_bytes;
  units = divide_up(bytes, unit_bytes);
  count = filter.taps() / taps;
}

InputSizes Grid::reads(const BandShape& band) const {
  const std::uint64_t bytes = position_bytes;
  return {.read_per_band = bytes * row_positions * band.input_rows(band.out_rows),
          .read_per_pixel = bytes * column_stride * band.filter.y.stride};
}

std::uint64_t TapTables::list_bytes(const BandShape& band, const Segments& segments,
                                    const Grid& grid) {
  const std::uint64_t positions = std::uint64_t{band.out_rows} * band.out_width + segments.count;
  const std::uint64_t most_runs = segments.count + segments.all_units() / grid.longest_run;
  return positions * sizeof(std::uint32_t) + most_runs * sizeof(Run);
}

TapTables::TapTables(const BandShape& band, const Segments& segments, const Grid& grid,
                     std::uint8_t* lists)
    : position_bytes(grid.position_bytes),
      positions(reinterpret_cast<std::uint32_t*>(lists)),
      segment_positions(positions + band.out_rows * band.out_width),
      runs(reinterpret_cast<Run*>(segment_positions + segments.count)) {
  const FilterShape& filter = band.filter;
  for (std::size_t y = 0; y < band.out_rows; ++y) {
    for (std::size_t x = 0; x < band.out_width; ++x) {
      positions[y * band.out_width + x] =
          y * filter.y.stride * grid.row_positions + x * grid.column_stride;
    }
  }
  for (std::size_t segment = 0; segment < segments.count; ++segment) {
    const std::size_t tap = segment * segments.taps;
    segment_positions[segment] = tap / filter.x.taps * filter.y.dilation * grid.row_positions +
                                 tap % filter.x.taps * filter.x.dilation;
    std::uint32_t offset = segment_positions[segment] * position_bytes;
    for (std::size_t left = segments.units; left > 0;) {
      const Run last = run_count > 0 ? runs[run_count - 1] : Run{0, grid.longest_run};
      if (last.units == grid.longest_run || last.offset + last.units * grid.unit_bytes != offset) {
        runs[run_count++] = {offset, 0};
      }
      Run& run = runs[run_count - 1];
      const std::size_t taken = std::min<std::size_t>(left, grid.longest_run - run.units);
      run.units += taken;
      offset += taken * grid.unit_bytes;
      left -= taken;
    }
  }
}

std::uint64_t TileLoop::cost(const ProductShape& shape, std::size_t units) const {
  // A narrower block loads the input more often, which costs about as much as a few more filters.
  constexpr std::uint64_t kLoadsAsFilters = 4;
  constexpr std::uint64_t kEpilogueInstructions = 8;
  const std::uint64_t per_lane = (tile.filters + kLoadsAsFilters) * units * instructions +
                                 tile.filters * kEpilogueInstructions;
  return per_lane * divide_up(shape.filters, tile.filters) * shape.pixels / lanes;
}

}  // namespace dabnn::kernels
