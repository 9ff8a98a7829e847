// The kernels of one instruction set.
//
// A kernel is a plain function. It never allocates, throws, starts a thread or touches memory
// outside its task's buffers, and it needs no alignment beyond its element's. Its integer results
// are exactly the portable kernel's; floats differ by rounding at most.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "conv_kernel.h"
#include "cpu_features.h"
#include "epilogue.h"

namespace dabnn::kernels {

// An epilogue by itself, over any number of channels. With only its last stage, this is the packer.
struct FinishTask {
  const float* input;  // may be the epilogue's output
  std::size_t stride;
  std::size_t pixels;
  std::size_t channels;
};

// The input pixels of a row that one output pixel pools.
struct PoolSpan {
  std::uint32_t first;
  std::uint32_t count;  // 0 gives -infinity as a maximum
  float divisor;
};

// One output row of a pooling. A maximum ignores NaN.
struct PoolTask {
  const float* const* rows;
  std::size_t row_count;
  std::size_t stride;  // floats from pixel to pixel
  std::size_t dilation;
  std::size_t channels;
  const PoolSpan* spans;
  std::size_t pixels;
  bool average;
  float row_divisor;  // an average divides by this times the span's divisor
  float* output;
  std::size_t output_stride;
};

// output[i] = clamp(round_half_even(input[i] / scale) + zero_point, -128, 127) ^ flip.
// NaN gives -128.
struct QuantizeTask {
  const float* input;
  std::size_t count;
  float scale;
  std::int32_t zero_point;
  std::uint8_t flip;
  std::uint8_t* output;
};

// Channels first to channels last: output[p * channels + c] = input[c * plane + p].
struct InterleaveTask {
  const float* input;
  std::size_t plane;
  std::size_t channels;
  std::size_t pixels;
  float* output;
};

// What a set leaves out comes from the next best one.
struct KernelSet {
  const char* name;
  Features needs;
  std::span<const ConvKernel> conv;
  void (*finish)(const FinishTask&, const Epilogue&) = nullptr;
  void (*pool)(const PoolTask&) = nullptr;
  void (*quantize)(const QuantizeTask&) = nullptr;
  void (*interleave)(const InterleaveTask&) = nullptr;
};

// For tasks too small to fill a vector.
void portable_sum_terms(const TermTask& task);

extern const KernelSet kPortable;
extern const KernelSet kNeon;
extern const KernelSet kNeonDotprod;
extern const KernelSet kNeonI8mm;
extern const KernelSet kAvx2;
extern const KernelSet kAvxVnni;
extern const KernelSet kAvx512;
extern const KernelSet kAvx512Vnni;
extern const KernelSet kAvx512Vpopcnt;

}  // namespace dabnn::kernels
