// What the vector kernels share: a tile of sums in registers, and the loop over a task's pixels.
//
// `V` is an instruction set's float vector, with the operations that neon/vector.h lists. Helpers
// are forced inline: a copy compiled for one instruction set must never stand in for another's.
#pragma once

#include "kernel_set.h"
#include "unaligned.h"

// A tile stays in registers only if every loop over it is unrolled.
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here.
#define DABNN_UNROLLED(index, count) \
  _Pragma("GCC unroll 16") for (int index = 0; index < (count); ++index)
// NOLINTEND(bugprone-macro-parentheses)

namespace dabnn::kernels {

template <class V, int kRows, int kVectors>
using Tile = typename V::Floats[kRows][kVectors];

template <int kRows>
DABNN_INLINE void locate_rows(const ConvTask& task, std::size_t pixel,
                              const std::uint8_t* (&rows)[kRows]) {
  DABNN_UNROLLED(r, kRows) rows[r] = task.input + task.positions[pixel + r] * task.position_bytes;
}

// Calls `Kernel::tile<kRows>` while that many pixels are left, then with half as many, and so on.
template <class Kernel, int kRows, class Task>
DABNN_INLINE void tiles_from(std::size_t pixel, const Task& task, const Epilogue& epilogue) {
  for (; pixel + kRows <= task.pixels; pixel += kRows) {
    Kernel::template tile<kRows>(task, epilogue, pixel);
  }
  if constexpr (kRows > 1) tiles_from<Kernel, (kRows > 4 ? kRows / 2 : 1)>(pixel, task, epilogue);
}

template <class Kernel, int kRows>
void run_tiles(const ConvTask& task, const Epilogue& epilogue) {
  tiles_from<Kernel, kRows>(0, task, epilogue);
}

// Describes `Kernel`, which has a `tile` function, its arithmetic and its number of channels.
template <class Kernel, int kRows>
constexpr ConvKernel describe(const char* name) {
  ConvKernel kernel{name, Kernel::kArithmetic, kRows, Kernel::kChannels, run_tiles<Kernel, kRows>};
  if constexpr (Kernel::kArithmetic == Arithmetic::kInt8) {
    kernel.depth = Kernel::kDepth;
    kernel.unsigned_input = Kernel::kUnsignedInput;
  }
  if constexpr (Kernel::kArithmetic == Arithmetic::kBinary) {
    kernel.copies = Kernel::kCopies;
    kernel.max_steps = Kernel::kMaxSteps;
    if constexpr (requires { Kernel::kBaseOrigin; }) kernel.base_origin = Kernel::kBaseOrigin;
    kernel.pair = Kernel::pair;
    kernel.sum_terms = Kernel::sum_terms;
  }
  return kernel;
}

}  // namespace dabnn::kernels
