#include "packed_features.h"

#include <gtest/gtest.h>

#include "random.h"

namespace dabnn::train {
namespace {

TEST(PackedFeatures, ComeBackExactlyAndNeverGrow) {
  test::Random random(0);
  for (int trial = 0; trial < 300; ++trial) {
    const int most = random.pick({0, 1, 2, 7, 8, 100, 128, 5000});
    const std::vector<float> values = random.multiples(random.between(1, 1500), most);
    const PackedFeatures packed(values);
    std::vector<float> back(values.size());
    packed.unpack(back);
    ASSERT_EQ(back, values);
    ASSERT_LE(packed.bytes(), sizeof(float) * values.size());
  }
}

TEST(PackedFeatures, TakeAsFewBitsAsTheirLevelsNeed) {
  for (const auto& [levels, bits] : {std::pair(2U, 1U), {3, 2}, {16, 4}, {17, 8}, {256, 8}}) {
    std::vector<float> values(1024);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = 0.3F * static_cast<float>(i % levels);
    EXPECT_EQ(PackedFeatures(values).bytes(), 1024 * bits / 8 + sizeof(float) * levels);
  }
}

}  // namespace
}  // namespace dabnn::train
