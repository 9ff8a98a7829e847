// A binary kernel for AVX2 in which VPSHUFB does the multiplying.
//
// VPSHUFB looks 32 nibbles up in a table of 16 bytes. Here the nibbles are four weights of each of
// 32 filters, and the table says in how many places each possible nibble differs from four bits of
// input. A count fits half a byte, so a table serves two pixels, and one instruction does 256
// multiply-adds. Two pixels' four bits choose among 256 tables, which are constants.
//
//     block          for each byte of a filter, that byte of all 32 filters
//     packed chunk   for each pair of pixels and each nibble of their windows, its table's offset
//
// Three counts of up to 4 fit a nibble, so both are padded with zeros to a multiple of three bytes.
#include "simd/finish_tile.h"
#include "x86/vector_avx2.h"

namespace dabnn::kernels {
namespace {

constexpr std::size_t kFilters = 32;
constexpr int kTilePairs = 4;
constexpr std::size_t kUnitBytes = 3;
// A unit adds up to 24 to a count, which is a byte at first and 16 bits after this many.
constexpr std::size_t kUnitsPerWidening = 10;
constexpr std::size_t kMostUnits = UINT16_MAX / 24;
constexpr std::size_t kOffsetsPerByte = 2;

struct alignas(64) CountTables {
  constexpr CountTables() {
    for (unsigned i = 0; i < sizeof entries; ++i) {
      const unsigned weights = i & 15;
      const unsigned first = i >> 4 & 15;
      const unsigned second = i >> 8;
      entries[i] = __builtin_popcount(first ^ weights) | __builtin_popcount(second ^ weights) << 4;
    }
  }
  std::uint8_t entries[256 * 16]{};
};
constexpr CountTables kCounts;

std::size_t filter_bytes(const FilterShape& shape) {
  return shape.taps() * bytes_of(Element::kBit, shape.channels);
}
std::size_t unit_count(const FilterShape& shape) {
  return divide_up(filter_bytes(shape), kUnitBytes);
}

// Widening interleaves a vector's two halves. With the filters in this order, that sorts them.
std::size_t lane_of(std::size_t filter) { return filter / 8 * 4 + filter % 4 + (filter & 4) * 4; }

// Writes the offsets for eight bytes of two windows.
DABNN_INLINE void write_offsets(const std::uint8_t* first, const std::uint8_t* second,
                                std::uint16_t* offsets) {
  const auto nibbles = [](const std::uint8_t* from) {
    const __m256i bytes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load_unaligned<long long>(from)));
    return (bytes | _mm256_slli_epi32(bytes, 12)) & _mm256_set1_epi16(15);
  };
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(offsets),
                      _mm256_slli_epi16(nibbles(first), 4) | _mm256_slli_epi16(nibbles(second), 8));
}

// A pair of pixels' counts are two vectors of bytes, which wrap:
//
//     both      the first pixel's count, plus 16 times the second's
//     shifted   the second's, plus 16 times what a 16-bit shift brought in from the next byte
DABNN_INLINE void separate(__m256i both, __m256i shifted, __m256i (&counts)[2]) {
  counts[0] = _mm256_sub_epi8(both, _mm256_slli_epi16(shifted, 4) & _mm256_set1_epi8(-16));
  counts[1] = _mm256_sub_epi8(shifted, _mm256_srli_epi16(counts[0], 4) & _mm256_set1_epi16(0xF0));
}

// In assembly, since GCC otherwise reorders the additions and keeps the counts in memory.
DABNN_INLINE void look_up(const std::uint16_t* offsets, const __m256i (&weights)[kUnitBytes],
                          __m256i& both, __m256i& shifted) {
  __m256i a;
  __m256i b;
  asm("vbroadcasti128 (%[tables], %[first]), %[a]\n"
      "vbroadcasti128 (%[tables], %[second]), %[b]\n"
      "vpshufb %[w0], %[a], %[a]\n"
      "vpshufb %[w1], %[b], %[b]\n"
      "vpaddb %[b], %[a], %[a]\n"
      "vbroadcasti128 (%[tables], %[third]), %[b]\n"
      "vpshufb %[w2], %[b], %[b]\n"
      "vpaddb %[b], %[a], %[a]\n"
      "vpaddb %[a], %[both], %[both]\n"
      "vpsrlw $4, %[a], %[a]\n"
      "vpaddb %[a], %[shifted], %[shifted]\n"
      : [both] "+x"(both), [shifted] "+x"(shifted), [a] "=&x"(a), [b] "=&x"(b)
      : [tables] "r"(kCounts.entries), [first] "r"(std::size_t{offsets[0]}),
        [second] "r"(std::size_t{offsets[kOffsetsPerByte]}),
        [third] "r"(std::size_t{offsets[2 * kOffsetsPerByte]}), [w0] "x"(weights[0]),
        [w1] "x"(weights[1]), [w2] "x"(weights[2]));
}

using WideCounts = __m256i[2];  // one pixel's, in 16 bits

template <int kPairs>
DABNN_INLINE void count_unit(__m256i (&both)[kPairs], __m256i (&shifted)[kPairs],
                             const std::uint16_t* offsets, std::size_t pair_stride,
                             const std::uint8_t* weights) {
  DABNN_UNROLLED(half, 2) {
    __m256i w[kUnitBytes];
    DABNN_UNROLLED(i, int{kUnitBytes}) {
      const __m256i bytes = Avx2::load_integers(weights + kFilters * i);
      w[i] = (half == 0 ? bytes : _mm256_srli_epi16(bytes, 4)) & _mm256_set1_epi8(15);
    }
    DABNN_UNROLLED(p, kPairs) look_up(offsets + p * pair_stride + half, w, both[p], shifted[p]);
  }
}

template <int kPairs>
void count_differences(const std::uint16_t* offsets, const std::uint8_t* weights, std::size_t units,
                       WideCounts* totals) {
  const __m256i zero = _mm256_setzero_si256();
  const std::size_t pair_stride = units * kUnitBytes * kOffsetsPerByte;
  DABNN_UNROLLED(pixel, 2 * kPairs) totals[pixel][0] = totals[pixel][1] = zero;
  while (units > 0) {
    __m256i both[kPairs];
    __m256i shifted[kPairs];
    DABNN_UNROLLED(p, kPairs) both[p] = shifted[p] = zero;
    std::size_t left = units < kUnitsPerWidening ? units : kUnitsPerWidening;
    for (units -= left; left > 0; --left) {
      count_unit(both, shifted, offsets, pair_stride, weights);
      offsets += kUnitBytes * kOffsetsPerByte;
      weights += kUnitBytes * kFilters;
    }
    DABNN_UNROLLED(p, kPairs) {
      __m256i bytes[2];
      separate(both[p], shifted[p], bytes);
      DABNN_UNROLLED(i, 2) {
        WideCounts& total = totals[2 * p + i];
        total[0] = _mm256_add_epi16(total[0], _mm256_unpacklo_epi8(bytes[i], zero));
        total[1] = _mm256_add_epi16(total[1], _mm256_unpackhi_epi8(bytes[i], zero));
      }
    }
  }
}

// Each difference takes 2 off the addend, which is the sum that no difference gives.
template <int kRows>
DABNN_INLINE void finish_counts(const WideCounts* totals, const float* addends,
                                const std::uint32_t* addend_rows, const Epilogue& epilogue,
                                std::size_t pixel) {
  constexpr int kVectors = kFilters / Avx2::kLanes;
  const __m256i zero = _mm256_setzero_si256();
  Tile<Avx2, kRows, kVectors> sums;
  DABNN_UNROLLED(r, kRows) DABNN_UNROLLED(v, kVectors) {
    const __m256i wide = totals[r][v / 2];
    const __m256i counts =
        v % 2 == 0 ? _mm256_unpacklo_epi16(wide, zero) : _mm256_unpackhi_epi16(wide, zero);
    sums[r][v] =
        Avx2::multiply_add(_mm256_cvtepi32_ps(counts), Avx2::splat(-2),
                           Avx2::load(addends + addend_rows[pixel + r] + v * Avx2::kLanes));
  }
  finish_tile<Avx2>(sums, epilogue, pixel);
}

class ShuffleKernel final : public ProductKernel {
 public:
  constexpr ShuffleKernel() : ProductKernel("binary_8x32_avx2", {Element::kBit, Element::kBit}) {}

  TileSize tile() const override { return {std::size_t{2} * kTilePairs, kFilters}; }

  std::optional<std::uint64_t> cost(const ProductShape& shape) const override {
    const std::uint64_t units = unit_count(shape.filter);
    if (units > kMostUnits) return {};
    // For a pair of pixels and a unit: 16 to look up and add, and the rest for loads and widening,
    // by its measured speed beside pairing's. A pair by itself unpacks the weights for no other.
    constexpr std::uint64_t kInTile = 29;
    constexpr std::uint64_t kAlone = 40;
    constexpr std::uint64_t kPacking = 7;
    constexpr std::uint64_t kEpilogue = 96;
    const std::uint64_t pairs = divide_up<std::uint64_t>(shape.pixels, 2);
    const std::uint64_t alone = pairs % kTilePairs;
    const std::uint64_t per_block =
        units * ((pairs - alone) * kInTile + alone * kAlone) + pairs * kEpilogue;
    return divide_up(shape.filters, kFilters) * per_block + pairs * units * kPacking;
  }

  std::uint64_t block_bytes(const FilterShape& shape) const override {
    return std::uint64_t{unit_count(shape)} * kUnitBytes * kFilters;
  }

  void pack_block(const FilterShape& shape, const PlainFilters& filters, std::uint8_t* block,
                  std::int32_t* constants) const override {
    const std::size_t bytes = filter_bytes(shape);
    std::memset(block, 0, block_bytes(shape));
    for (std::size_t f = 0; f < kFilters; ++f) constants[f] = shape.taps() * shape.channels;
    for (std::size_t f = 0; f < filters.count; ++f) {
      const std::uint8_t* from = filters.data + f * filters.filter_stride;
      for (std::size_t i = 0; i < bytes; ++i) block[i * kFilters + lane_of(f)] = from[i];
    }
  }

  InputSizes input_sizes(const BandShape& band) const override {
    const std::uint64_t pair_bytes =
        unit_count(band.filter) * kUnitBytes * kOffsetsPerByte * sizeof(std::uint16_t);
    const std::uint64_t row_bytes = std::uint64_t{band.width} * band.pixel_stride;
    // Offsets are written a vector at a time, so the last pair's may reach past its end.
    return {.packed = divide_up<std::uint64_t>(band.chunk_pixels, 2) * pair_bytes + sizeof(__m256i),
            .read_per_band = row_bytes * band.input_rows(band.out_rows),
            .read_per_pixel = pair_bytes / 2};
  }

  void pack_chunk(const InputTask& task) const override {
    const BandShape band = *task.band;
    const FilterShape& filter = band.filter;
    const std::size_t row_bytes = band.width * band.pixel_stride;
    const std::size_t run_taps = filter.x.dilation == 1 ? filter.x.taps : 1;
    const std::size_t run_bytes = run_taps * band.pixel_stride;
    const std::size_t padding = unit_count(filter) * kUnitBytes - filter_bytes(filter);
    std::size_t y = task.first_pixel / band.out_width;
    std::size_t x = task.first_pixel % band.out_width;
    const auto next_window = [&] {
      const std::size_t at =
          y * filter.y.stride * row_bytes + x * filter.x.stride * band.pixel_stride;
      if (++x == band.out_width) x = 0, ++y;
      return task.rows + at;
    };
    auto* offsets = reinterpret_cast<std::uint16_t*>(task.packed);
    for (std::size_t pixel = 0; pixel < task.pixels; pixel += 2) {
      const std::uint8_t* first = next_window();
      const std::uint8_t* second = pixel + 1 < task.pixels ? next_window() : first;
      for (std::size_t row = 0; row < filter.y.taps; ++row) {
        for (std::size_t column = 0; column < filter.x.taps; column += run_taps) {
          const std::size_t at =
              row * filter.y.dilation * row_bytes + column * filter.x.dilation * band.pixel_stride;
          for (std::size_t i = 0; i < run_bytes; i += 8) {
            write_offsets(first + at + i, second + at + i, offsets + i * kOffsetsPerByte);
          }
          offsets += run_bytes * kOffsetsPerByte;
        }
      }
      store_unaligned(offsets, std::uint64_t{0});  // the offsets for two bytes of padding
      offsets += padding * kOffsetsPerByte;
    }
  }

  void run(const ProductTask& task, const Epilogue& epilogue) const override {
    const std::size_t units = unit_count(task.input.band->filter);
    const std::size_t pixels = task.input.pixels;
    for (std::size_t block = 0; block < task.blocks; ++block) {
      const Epilogue e = epilogue.from(0, block * kFilters);
      const std::uint8_t* weights = task.weights + block * task.block_bytes;
      const float* addends = reinterpret_cast<const float*>(task.addends) + block * kFilters;
      for (std::size_t pixel = 0; pixel < pixels;) {
        const std::uint16_t* offsets = reinterpret_cast<const std::uint16_t*>(task.input.packed) +
                                       pixel / 2 * units * kUnitBytes * kOffsetsPerByte;
        WideCounts totals[2 * kTilePairs];
        const bool whole = (pixels - pixel + 1) / 2 >= kTilePairs;
        (whole ? count_differences<kTilePairs> : count_differences<1>)(offsets, weights, units,
                                                                       totals);
        for (int i = 0; i < (whole ? 2 * kTilePairs : 2); i += 2, pixel += 2) {
          if (pixel + 1 < pixels) {
            finish_counts<2>(totals + i, addends, task.addend_rows, e, pixel);
          } else {
            finish_counts<1>(totals + i, addends, task.addend_rows, e, pixel);
          }
        }
      }
    }
  }
};

constexpr ShuffleKernel kShuffle;
constexpr auto kProducts = list_of(kShuffle);

}  // namespace

extern constinit const KernelSet kAvx2Shuffle{"avx2", kHasAvx2, kProducts};

}  // namespace dabnn::kernels
