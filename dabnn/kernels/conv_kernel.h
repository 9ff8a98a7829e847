// The contract of the kernels behind convolutions and dense layers.
//
// One call computes one block of output channels for a list of pixels. Output channels lie in the
// vector lanes, so there is no horizontal sum and narrow layers still fill the vector. A pixel's
// inputs are a few runs of consecutive steps, which is all that a kernel knows of windows, strides,
// dilation and groups: there is no im2col buffer.
//
// Binary kernels use the pairing identity, which takes four vector instructions for 256
// multiply-adds where XOR-popcount takes six. For activation words a1, a2 and weights w1, w2:
//
//     ta = a1 ^ a2        nw = ~(w1 ^ w2)        h = (a2 ^ w1) ? nw : ta, bit by bit
//     popcount(a1 ^ w1) + popcount(a2 ^ w2) = 2 popcount(h) - popcount(ta) + popcount(w1 ^ w2)
//
// Where ta and w1 ^ w2 differ, just one of the two products mismatches, and h is ta either way.
// Where they agree, both mismatch or neither, and h says which. The weights' term is known at load
// time, and the activations' is one number for all of a pixel's channels. A step is 64 bits: a2 and
// w2 are its low half, a1 and w1 its high half.
#pragma once

#include <cstddef>
#include <cstdint>

#include "epilogue.h"

namespace dabnn::kernels {

// For pixel p and channel c, with Σ over the steps of all runs:
enum class Arithmetic : std::uint8_t {
  kFloat,      // Σ x * w[c]. A step is one float.
  kDepthwise,  // Σ x[c] * w[c]. A run is one step, of a float for each channel.
  kInt8,       // int_base[c] + Σ x · w[c]. A step is `depth` bytes.
  kBinary,     // base[base_rows[p] + c] + terms[positions[p]] - 4 Σ popcount(h)
  // base[base_rows[p] + c] - 2 Σ (x ^ w)[c]. A run is one step, of a bit for each channel.
  kBinaryDepthwise,
};

// A byte holds the popcounts of 31 steps, at up to 8 each.
constexpr std::uint32_t kMaxBinaryRunSteps = 31;

constexpr float kMaxWholeLevel = 2;
constexpr std::size_t kMaxTileChannels = 64;

struct Run {
  std::uint32_t offset;  // in bytes, from the pixel's position
  std::uint32_t steps;   // at least 1
};

struct ConvTask {
  const std::uint8_t* input = nullptr;
  const std::uint32_t* positions = nullptr;  // pixel p starts at positions[p] * position_bytes
  std::size_t position_bytes = 0;
  std::size_t pixels = 0;
  const Run* runs = nullptr;
  std::size_t run_count = 0;
  // Step after step, each with all of the block's channels. A binary step is every w1, then every
  // nw.
  const std::uint8_t* weights = nullptr;
  const std::int32_t* int_base = nullptr;
  const float* base = nullptr;
  const std::uint32_t* base_rows = nullptr;
  const float* terms = nullptr;
};

// Turns packed bits into a binary kernel's input: for each word, `copies` of a2, then as many of
// ta.
struct PairTask {
  const std::uint8_t* bits;  // position i is the `words` 64-bit words from byte i * stride on
  std::size_t stride;
  std::size_t positions;
  std::size_t words;
  std::uint64_t last_word_mask;
  std::uint32_t* paired;
  std::int32_t* counts;  // each position's Σ popcount(ta)
};

// terms[i] = 2 Σ counts[i + taps[t]]
struct TermTask {
  const std::int32_t* counts;
  const std::uint32_t* taps;
  std::size_t tap_count;
  std::size_t positions;
  float* terms;
};

struct ConvKernel {
  const char* name;
  Arithmetic arithmetic;
  std::uint32_t tile_pixels;    // any count works; multiples of this are fastest
  std::uint32_t tile_channels;  // the block: always computed and written whole
  void (*run)(const ConvTask&, const Epilogue&);

  std::uint32_t depth = 1;      // int8: bytes in a step
  bool unsigned_input = false;  // int8: the input holds q + 128

  std::uint32_t copies = 1;  // binary: 4 where broadcasting in the inner loop would cost
  std::uint32_t max_steps = UINT32_MAX;
  // If not 0, the table holds base_origin - base. The kernel then needs a whole-numbered base, from
  // offsets and padding no larger than kMaxWholeLevel.
  float base_origin = 0;
  void (*pair)(const PairTask&) = nullptr;
  void (*sum_terms)(const TermTask&) = nullptr;
};

}  // namespace dabnn::kernels
