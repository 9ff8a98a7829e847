#include "layouts/pairing.h"

#include <algorithm>
#include <bit>
#include <new>

#include "aligned_bytes.h"
#include "unaligned.h"

namespace dabnn::kernels {
namespace {

constexpr std::size_t kPairBytes = 8;

Segments paired_segments(const FilterShape& shape) {
  return {shape, bytes_of(Element::kBit, shape.channels), kPairBytes};
}

// A thread's packed input: the paired words of each position, then their counts, then the terms.
//
// Positions are the band's pixels. But where a segment is a whole row of taps, windows that overlap
// cut it into different words, so there is a position for each column of output.
struct PairedBand {
  PairedBand(const BandShape& band, std::size_t copies) : segments(paired_segments(band.filter)) {
    grid = {.row_positions = by_columns() ? band.out_width : band.width,
            .column_stride = by_columns() ? 1 : band.filter.x.stride,
            .position_bytes = segments.units * kPairBytes * copies,
            .unit_bytes = kPairBytes * copies,
            .longest_run = kMaxPairedRunUnits};
    const std::uint64_t positions =
        std::uint64_t{grid.row_positions} * band.input_rows(band.out_rows);
    const auto list_bytes = round_up<std::uint64_t>(positions * sizeof(float), kCacheLine);
    counts_at = round_up<std::uint64_t>(positions * grid.position_bytes, kCacheLine);
    terms_at = counts_at + list_bytes;
    bytes = terms_at + list_bytes;
  }

  bool by_columns() const { return segments.taps > 1; }

  Segments segments;
  Grid grid;
  std::uint64_t counts_at = 0;
  std::uint64_t terms_at = 0;
  std::uint64_t bytes = 0;
};

struct PairingTables {
  PairedBand paired;
  TapTables taps;
};

}  // namespace

void sum_terms_one_by_one(const TermTask& task) {
  for (std::size_t i = 0; i < task.positions; ++i) {
    std::int32_t sum = 0;
    for (std::size_t t = 0; t < task.tap_count; ++t) sum += task.counts[i + task.taps[t]];
    task.terms[i] = static_cast<float>(2 * sum);
  }
}

TileSize PairingKernel::tile() const { return loops_.loop.tile; }

std::optional<std::uint64_t> PairingKernel::cost(const ProductShape& shape) const {
  const std::size_t units = paired_segments(shape.filter).all_units();
  if (units > loops_.max_units || (loops_.addend_origin != 0 && !shape.whole_addends)) return {};
  return loops_.loop.cost(shape, units);
}

std::uint64_t PairingKernel::block_bytes(const FilterShape& shape) const {
  return std::uint64_t{paired_segments(shape).all_units()} * tile().filters * kPairBytes;
}

void PairingKernel::pack_block(const FilterShape& shape, const PlainFilters& filters,
                               std::uint8_t* block, std::int32_t* constants) const {
  const Segments segments = paired_segments(shape);
  const std::size_t lanes = tile().filters;
  std::memset(block, 0, block_bytes(shape));
  std::fill_n(constants, lanes, shape.taps() * shape.channels);
  for (std::size_t f = 0; f < filters.count; ++f) {
    const std::uint8_t* from = filters.data + f * filters.filter_stride;
    std::uint8_t* to = block + 4 * f;
    for (std::size_t segment = 0; segment < segments.count; ++segment, from += segments.bytes) {
      for (std::size_t at = 0; at < segments.bytes; at += kPairBytes, to += lanes * kPairBytes) {
        std::uint64_t word = 0;
        if (segments.bytes - at >= kPairBytes) {
          word = load_unaligned<std::uint64_t>(from + at);
        } else {
          std::memcpy(&word, from + at, segments.bytes - at);
        }
        const auto w1 = static_cast<std::uint32_t>(word >> 32);
        const auto w2 = static_cast<std::uint32_t>(word);
        store_unaligned(to, w1);
        store_unaligned(to + 4 * lanes, ~(w1 ^ w2));
        constants[f] -= 2 * std::popcount(w1 ^ w2);
      }
    }
  }
}

void PairingKernel::pack_addend(double value, std::uint8_t* addend) const {
  const double origin = loops_.addend_origin;
  store_unaligned(addend, static_cast<float>(origin != 0 ? origin - value : value));
}

InputSizes PairingKernel::input_sizes(const BandShape& band) const {
  const PairedBand paired(band, loops_.copies);
  InputSizes sizes = paired.grid.reads(band);
  sizes.tables = sizeof(PairingTables) + TapTables::list_bytes(band, paired.segments, paired.grid);
  sizes.packed = paired.bytes;
  return sizes;
}

void PairingKernel::write_tables(const BandShape& band, std::uint8_t* tables) const {
  const PairedBand paired(band, loops_.copies);
  new (tables)
      PairingTables{paired, {band, paired.segments, paired.grid, tables + sizeof(PairingTables)}};
}

void PairingKernel::pack_band(const InputTask& task) const {
  const auto& [paired, taps] = *reinterpret_cast<const PairingTables*>(task.tables);
  const BandShape& band = *task.band;
  const std::size_t last_pixel = task.first_pixel + task.pixels - 1;
  const std::size_t rows = band.input_rows(last_pixel / band.out_width + 1);
  const std::size_t row_positions = paired.grid.row_positions;
  const std::size_t spare_bits = 8 * (paired.segments.units * kPairBytes - paired.segments.bytes);
  auto* const counts = reinterpret_cast<std::int32_t*>(task.packed + paired.counts_at);
  PairTask job{.bits = task.rows,
               .stride = band.pixel_stride,
               .positions = rows * row_positions,
               .words = paired.segments.units,
               .last_word_mask = ~std::uint64_t{0} >> spare_bits,
               .paired = reinterpret_cast<std::uint32_t*>(task.packed),
               .counts = counts};
  if (paired.by_columns()) {
    job.stride *= band.filter.x.stride;
    job.positions = row_positions;
    for (std::size_t row = 0; row < rows; ++row) {
      loops_.pair(job);
      job.bits += band.width * band.pixel_stride;
      job.paired += row_positions * paired.grid.position_bytes / sizeof(std::uint32_t);
      job.counts += row_positions;
    }
  } else {
    loops_.pair(job);
  }
  loops_.sum_terms({counts, taps.segment_positions, paired.segments.count,
                    taps.positions[last_pixel] + 1,
                    reinterpret_cast<float*>(task.packed + paired.terms_at)});
}

void PairingKernel::run(const ProductTask& task, const Epilogue& epilogue) const {
  const auto& [paired, taps] = *reinterpret_cast<const PairingTables*>(task.input.tables);
  const std::size_t lanes = tile().filters;
  PairedTask block{taps.first_task(task, task.input.packed),
                   reinterpret_cast<const float*>(task.input.packed + paired.terms_at)};
  loops_.multiply(block, epilogue);
  for (std::size_t i = 1; i < task.blocks; ++i) {
    block.weights += task.block_bytes;
    block.addends += lanes * kAddendBytes;
    loops_.multiply(block, epilogue.from(0, i * lanes));
  }
}

}  // namespace dabnn::kernels
