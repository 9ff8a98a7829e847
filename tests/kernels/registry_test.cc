#include "registry.h"

#include <gtest/gtest.h>

namespace dabnn::kernels {
namespace {

TEST(Registry, CanBeCappedAtEachSet) {
  const Registry all;
  for (std::size_t i = 0; i < all.sets().size(); ++i) {
    EXPECT_EQ(all.up_to(all.sets()[i]->name).value_or(all).sets().size(), i + 1);
  }
  EXPECT_FALSE(all.up_to("abacus"));
}

TEST(Registry, NarrowLayersFillTheirBlocks) {
  for (const std::size_t channels : {16, 32, 48, 64}) {
    for (const Arithmetic arithmetic :
         {Arithmetic::kBinary, Arithmetic::kFloat, Arithmetic::kInt8}) {
      EXPECT_EQ(channels % Registry().conv(arithmetic, channels).tile_channels, 0U) << channels;
    }
  }
}

TEST(Registry, RespectsAKernelsLimits) {
  const Registry registry;
  EXPECT_GE(registry.conv(Arithmetic::kBinary, 64, 1000000, true).max_steps, 1000000U);
  EXPECT_EQ(registry.conv(Arithmetic::kBinary, 64, 1, false).base_origin, 0);
}

#if defined(__aarch64__) || defined(__arm__)
TEST(Registry, ArmHasNeonForEveryConvolution) {
  for (const Arithmetic arithmetic : {Arithmetic::kFloat, Arithmetic::kDepthwise, Arithmetic::kInt8,
                                      Arithmetic::kBinary, Arithmetic::kBinaryDepthwise}) {
    EXPECT_NE(std::string(Registry().conv(arithmetic, 64).name).find("neon"), std::string::npos);
  }
}
#endif

}  // namespace
}  // namespace dabnn::kernels
