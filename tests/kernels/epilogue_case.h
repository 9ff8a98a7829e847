#pragma once

#include <gtest/gtest.h>

#include <cmath>

#include "epilogue.h"
#include "kernels/guarded_memory.h"
#include "random.h"

namespace dabnn::test {

inline void expect_same_floats(const float* got, const float* expected, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    ASSERT_TRUE(got[i] == expected[i] || (std::isnan(got[i]) && std::isnan(expected[i])))
        << "value " << i << " is " << got[i] << ", not " << expected[i];
  }
}

// An epilogue with random stages, twice: once for each of two kernels to write to.
class EpilogueCase {
 public:
  EpilogueCase(Random& random, GuardedMemory& memory, std::size_t pixels, std::size_t channels,
               std::size_t slack) {
    const auto maybe = [&](int most, float unit) {
      return random.one_in(2) ? memory.copy(random.multiples(channels + slack, most, unit))
                              : nullptr;
    };
    const auto filled = [&](float value) {
      return memory.copy(std::vector<float>(channels + slack, value));
    };
    const std::size_t row_bytes = (channels + 7) / 8;
    kernels::Epilogue& e = fast;
    if (!random.one_in(4)) {
      e = {.weight_offset = maybe(2, 1),
           .window_sums = memory.copy(random.multiples(pixels, 8)),
           .scale = maybe(2, 0.5F),
           .bias = memory.copy(random.multiples(channels + slack, 8)),
           .low = maybe(40, 1),
           .high = filled(50),
           .slope = maybe(2, 0.5F),
           .post_scale = maybe(2, 1),
           .post_bias = maybe(8, 1),
           .post_low = maybe(20, 1),
           .post_high = filled(30)};
      e.shortcut_stride = channels + random.between(0, 3);
      if (random.one_in(2))
        e.shortcut = memory.copy(random.multiples((pixels - 1) * e.shortcut_stride + channels, 8));
    }
    e.output_stride = channels + random.between(0, 3);
    e.bits_stride = row_bytes + random.between(0, 2);
    e.threshold = memory.copy(random.multiples(channels + slack, 4));
    e.inverted = memory.copy(random.bytes(row_bytes + slack / 8));
    const int results = random.between(1, 3);
    if ((results & 1) != 0) floats_ = (pixels - 1) * e.output_stride + channels;
    if ((results & 2) != 0) bytes_ = (pixels - 1) * e.bits_stride + row_bytes;
    portable = fast;
    // The gaps between pixels are compared too, so they must stay as they are.
    for (kernels::Epilogue* each : {&fast, &portable}) {
      if (floats_ > 0) each->output = memory.copy(std::vector<float>(floats_, 77));
      if (bytes_ > 0) each->bits = memory.copy(std::vector<std::uint8_t>(bytes_, 77));
    }
  }

  void expect_same_results() const {
    expect_same_floats(fast.output, portable.output, floats_);
    EXPECT_EQ(std::vector(fast.bits, fast.bits + bytes_),
              std::vector(portable.bits, portable.bits + bytes_));
  }

  kernels::Epilogue fast;
  kernels::Epilogue portable;

 private:
  std::size_t floats_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace dabnn::test
