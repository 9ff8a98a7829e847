// The kernels for what is not a product: functions, arithmetic, reductions and transposes.
//
// Each takes rows of consecutive floats, which may lie apart. Strides count floats. A value's
// result never depends on where in a task it lies, so tasks can be cut anywhere.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dabnn::kernels {

// The first few are exact, and the smooth ones are within simd/functions.h's bounds. All keep NaN.
enum class Function : std::uint8_t {
  kClip,  // from alpha to beta
  kAbs,
  kSign,
  kFloor,
  kCeil,
  kRound,
  kTrunc,
  kSqrt,
  kHardSigmoid,  // of alpha * x + beta
  kHardSwish,
  kExp,
  kErf,
  kTanh,
  kSigmoid,
  kGelu,
  kGeluTanh,
};

struct RowsIn {
  const float* data = nullptr;
  std::size_t stride = 0;
  bool is_column = false;  // each row is one value, which stands for all its channels
};

// It may be the memory of an input that is no column.
struct RowsOut {
  float* data = nullptr;
  std::size_t stride = 0;
  std::size_t rows = 0;
  std::size_t channels = 0;
};

struct MapTask {
  Function function;
  float alpha;
  float beta;
  RowsIn input;  // no column
  RowsOut output;
};

// By IEEE 754, one rounding each. A maximum or minimum with a NaN is NaN, and a comparison gives 1
// or 0.
enum class Arithmetic : std::uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMax,
  kMin,
  kPRelu,
  kEqual,
  kLess,
  kLessOrEqual,
};

struct CombineTask {
  Arithmetic arithmetic;
  RowsIn left;  // at most one of them is a column
  RowsIn right;
  RowsOut output;
};

// Sums are kept in doubles, so values that cancel give 0. For a maximum or a minimum, a NaN counts
// only if it comes first.
enum class Reduction : std::uint8_t { kSum, kMean, kMax, kMin };

struct ReduceTask {
  Reduction reduction;
  const float* input;
  std::size_t stride;
  std::size_t rows;
  std::size_t channels;
  float* output;
};

// output[c * output_stride + r] = input[r * stride + c]
struct TransposeTask {
  const float* input;
  std::size_t stride;
  std::size_t rows;
  std::size_t channels;
  float* output;
  std::size_t output_stride;
};

struct RowKernels {
  void (*map)(const MapTask&);
  void (*combine)(const CombineTask&);
  void (*reduce_rows)(const ReduceTask&);     // gives a value for each row
  void (*reduce_columns)(const ReduceTask&);  // gives a value for each channel
  void (*transpose)(const TransposeTask&);
};

}  // namespace dabnn::kernels
