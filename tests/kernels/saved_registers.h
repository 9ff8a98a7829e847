// Checks that a kernel leaves the callee-saved registers as it found them.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <numeric>

namespace dabnn::test {

// x19 to x29 and d8 to d15, or d8 to d15 and r4 to r11.
using Registers = std::array<std::uint64_t, 20>;

// Loads the registers from `values`, calls `function(first, second)`, and stores them back.
extern "C" void call_with_registers(const void* first, const void* second, void (*function)(),
                                    std::uint64_t* values);

template <class First, class Second>
void call_checking_registers(void (*kernel)(const First&, const Second&), const First& first,
                             const Second& second) {
#if defined(__aarch64__) || defined(__arm__)
  Registers before;
  std::iota(before.begin(), before.end(), 0x0123456789ABCDEF);
  Registers after = before;
  call_with_registers(&first, &second, reinterpret_cast<void (*)()>(kernel), after.data());
  EXPECT_EQ(after, before) << "the kernel changed a register that it must preserve";
#else
  kernel(first, second);  // Only ARM has kernels in assembly.
#endif
}

}  // namespace dabnn::test
