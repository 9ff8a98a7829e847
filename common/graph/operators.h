// The operators of a .dab file, and what each computes.
//
// Every tensor holds floats, in row-major order; booleans and indices are whole numbers. Bits and
// int8 appear only as the way in which a convolution reads its input and stores its weights, so
// the runtime is free to decide where packed activations are made and how they are laid out.
//
// The enumerations (UnaryKind and the like) are listed once, in dab.fbs, from which the build
// writes operator_kinds.h.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>
#include <vector>

#include "operator_kinds.h"
#include "shape.h"

namespace dabnn {

// A sliding window along one axis.
struct Extent {
  std::int32_t size = 1;
  std::int32_t stride = 1;
  std::int32_t dilation = 1;
  std::int32_t pad_before = 0;
  std::int32_t pad_after = 0;

  std::int64_t span() const { return (std::int64_t{size} - 1) * dilation + 1; }
  std::int64_t padded(std::int64_t input) const { return input + pad_before + pad_after; }
  std::int64_t outputs(std::int64_t input) const { return (padded(input) - span()) / stride + 1; }
  // How many of an output's taps lie before input `position`.
  std::int64_t taps_before(std::int64_t output, std::int64_t position) const {
    const std::int64_t distance = position + pad_before - output * stride;
    return std::clamp<std::int64_t>(divide_up<std::int64_t>(distance, dilation), 0, size);
  }
  bool has_padding() const { return pad_before != 0 || pad_after != 0; }
  bool operator==(const Extent&) const = default;
};

struct Window {
  Extent y;
  Extent x;

  std::size_t taps() const { return static_cast<std::size_t>(y.size) * x.size; }
  bool has_padding() const { return y.has_padding() || x.has_padding(); }
  bool operator==(const Window&) const = default;
};

// q = clamp(round_half_even(x / scale) + zero_point, -128, 127). NaN gives -128.
struct Quantizer {
  float scale = 1;
  std::int32_t zero_point = 0;

  bool is_valid() const {
    return std::isnormal(scale) && scale > 0 && zero_point >= -128 && zero_point <= 127;
  }
  bool operator==(const Quantizer&) const = default;
};

// Turns channel c of an input into s + offset[c]. s is +1 where x >= threshold[c] and otherwise -1
// (for NaN too), negated where inverted[c] is set. With upper thresholds, s is the mean of the two
// comparisons, so it is 0 between them. Outside the image the value is padding[c].
struct Binarizer {
  std::vector<float> threshold;
  std::vector<float> upper_threshold;  // empty for two levels
  std::vector<std::uint8_t> inverted;
  std::vector<float> offset;
  std::vector<float> padding;

  // Returns s.
  int sign(std::size_t channel, float x) const {
    const float upper = (upper_threshold.empty() ? threshold : upper_threshold)[channel];
    const int level = static_cast<int>(x >= threshold[channel]) + static_cast<int>(x >= upper) - 1;
    return inverted[channel] != 0 ? -level : level;
  }
};

// What a binarizer holds for each channel, at most.
constexpr std::size_t kBinarizerChannelBytes = 4 * sizeof(float) + 1;

// The binarizer of JDAI-CV/dabnn: x > 0 is +1, and all else is -1, padding too.
inline Binarizer legacy_binarizer(std::size_t channels) {
  return {.threshold = std::vector<float>(channels, std::numeric_limits<float>::denorm_min()),
          .inverted = std::vector<std::uint8_t>(channels),
          .offset = std::vector<float>(channels),
          .padding = std::vector<float>(channels, -1)};
}

// y[o] = scale[o] * sum(x * (w + weight_offset[o])) + bias[o], over [N, H, W, C]. With the default
// window it is a dense layer over the last axis, of a tensor of any rank.
//
// x is the input, or what `binarizer` makes of it, or q - zero_point for `quantizer`. Padding is 0
// unless `binarizer` says otherwise. Weights are ordered [output, y, x, channel in group]. Bit i of
// them is bit i % 8 of byte i / 8, with no gaps, and a set bit is +1, a clear one -1.
struct Conv {
  Window window;
  std::int32_t outputs = 0;
  std::int32_t groups = 1;
  WeightType weight_type = WeightType::kFloat;
  std::vector<float> float_weights;
  std::vector<std::uint8_t> packed_weights;  // bits, or two's complement bytes
  std::vector<float> weight_offset;          // empty for none; only with packed weights
  std::vector<float> scale;
  std::vector<float> bias;
  std::optional<Binarizer> binarizer;  // needs bit weights
  std::optional<Quantizer> quantizer;  // goes with int8 weights
  bool calibrated = false;             // `--int8` chose the quantizer, not the ONNX file

  std::size_t weights_per_filter(std::size_t channels) const {
    return window.taps() * (channels / groups);
  }
  // Returns w, without its offset.
  float weight(std::size_t index) const {
    if (weight_type == WeightType::kFloat) return float_weights[index];
    if (weight_type == WeightType::kInt8) return static_cast<std::int8_t>(packed_weights[index]);
    return ((packed_weights[index / 8] >> (index % 8)) & 1) != 0 ? 1.0F : -1.0F;
  }
  float offset_weight(std::size_t output, std::size_t index) const {
    return weight(index) + (weight_offset.empty() ? 0 : weight_offset[output]);
  }
};

// Over [N, H, W, C]. Padding and NaN never win a maximum.
struct Pool {
  PoolKind kind = PoolKind::kMax;
  Window window;
  // How much of pad_after is there only to round the output size up. No average counts it.
  std::int32_t overhang_y = 0;
  std::int32_t overhang_x = 0;
};

// A function of each value. scalar_math.h defines these, and those of `Combine`.
struct Unary {
  UnaryKind kind = UnaryKind::kClip;
  float alpha = 0;
  float beta = 0;

  bool operator==(const Unary&) const = default;
};

// A function of two operands, such as their sum. It broadcasts them.
struct Combine {
  CombineKind kind = CombineKind::kAdd;
};

// The second input where the first isn't 0, and otherwise the third. It broadcasts.
struct Select {};

// entries[q + 128]: any function of an int8 activation.
struct Lookup {
  static constexpr std::size_t kEntries = 256;

  Quantizer quantizer;
  std::vector<float> entries;
};

// Leaves `axis` with size 1.
struct Reduce {
  ReduceKind kind = ReduceKind::kSum;
  std::int32_t axis = 0;
};

struct Softmax {
  std::int32_t axis = 0;
  bool logarithm = false;
};

// The `count` largest values along `axis` in falling order, or their indices. Ties keep their
// order.
struct TopK {
  std::int32_t axis = 0;
  std::int32_t count = 1;
  bool indices = false;
};

// [..., M, K] by [..., K, N], with the same leading sizes. In a binary product, such as binarized
// attention, both inputs pass through a binarizer with one value in each list, and the sums are
// scaled.
struct MatMul {
  struct Bits {
    Binarizer left;
    Binarizer right;
    float scale = 1;
  };
  std::optional<Bits> bits;
};

struct Reshape {
  Shape shape;
};

// Axis i of the output is axis order[i] of the input.
struct Transpose {
  Shape order;
};

// y[i] = x[start + i * step] on each axis. A step of 0 repeats a value.
struct Slice {
  Shape start;
  Shape step;
  Shape size;
};

struct Pad {
  Shape before;
  Shape after;
  float value = 0;
};

struct Concat {
  std::int32_t axis = 0;
};

// Picks along `axis` by the second input. Negative indices count from the end; one that is out of
// range fails the run, and `evaluate` gives NaN for it.
struct Gather {
  std::int32_t axis = 0;
};

// Along `axis`, y[i] is the sum of weights[j] * x[indices[j]] for the i-th run of `taps` entries.
struct Resample {
  std::int32_t axis = 0;
  std::int32_t taps = 1;
  std::vector<std::int32_t> indices;
  std::vector<float> weights;
};

using Op = std::variant<Conv, Pool, Unary, Combine, Select, Lookup, Reduce, Softmax, TopK, MatMul,
                        Reshape, Transpose, Slice, Pad, Concat, Gather, Resample>;

}  // namespace dabnn
