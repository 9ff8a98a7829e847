// Fusing and sharing memory must happen, and must change nothing.
#include <gtest/gtest.h>

#include "runtime/graph_maker.h"

namespace dabnn::test {
namespace {

using Names = std::vector<std::string>;
using enum CombineKind;
using enum WeightType;

const Unary kRelu{UnaryKind::kClip, 0, 1e30F};

TEST(Fusion, AResidualBlockIsOneLayer) {
  GraphMaker g(0);
  const TensorId x = g.input({1, 9, 7, 32});
  TensorId y = g.with_channels(kMul, g.add(kRelu, {g.conv(x, 32, kBit, square(3, 1, 1))}));
  y = g.with_channels(kAdd,
                      g.with_channels(kPRelu, g.with_channels(kAdd, g.add(Combine{kAdd}, {y, x}))));
  g.output(g.add(Combine{kAdd}, {g.conv(y, 32, kBit), y}));
  EXPECT_EQ(g.operations(),
            (Names{"Binarize", "Conv+Clip+Mul+Add+Add+PRelu+Add+Binarize", "Conv+Add"}));
  g.expect_exact();
}

TEST(Fusion, BothPlanesOfAThreeLevelInputComeFromTheLayerBefore) {
  for (const bool floats_too : {false, true}) {
    GraphMaker g(0);
    const TensorId x = g.conv(g.input({1, 5, 7, 3}), 40, kFloat);
    const TensorId y = g.add(Combine{kAdd}, {g.conv(x, 40, kBit), x});
    Conv ternary = g.make_conv(y, 8, kBit, square(3, 1, 1));
    ternary.binarizer->upper_threshold.assign(40, 3);
    g.output(g.add(ternary, {y}));
    if (floats_too) g.output(g.conv(y, 3, kFloat));
    EXPECT_EQ(g.operations()[1], "Conv+Add+Binarize");
    EXPECT_EQ(g.operations()[2], "Conv");
    g.expect_exact();
  }
}

TEST(Fusion, MaxPoolingBetweenBinaryLayersIsBitwise) {
  GraphMaker g(0);
  const TensorId pooled =
      g.add(Pool{PoolKind::kMax, square(3, 2, 1)}, {g.conv(g.input({2, 9, 8, 16}), 109, kBit)});
  g.output(g.conv(pooled, 8, kBit));
  const Model model = g.load();
  EXPECT_EQ(model.layers()[2].kernel, "bit_pool");
  EXPECT_LT(model.arena_bytes(), 4000U);  // less than any float tensor inside
  g.expect_exact();
}

TEST(Fusion, ALargeConvolutionIsPooledRowByRow) {
  for (const Pool& pool :
       {Pool{PoolKind::kMax, square(3, 2, 1)}, Pool{PoolKind::kAverageWithPadding, square(2, 3)}}) {
    for (const WeightType type : {kFloat, kBit, kInt8}) {
      GraphMaker g(0);
      g.output(g.add(kRelu,
                     {g.add(pool, {g.conv(g.input({2, 45, 46, 2}), 16, type, square(3, 1, 1))})}));
      EXPECT_EQ(g.operations().back(), "Conv+" + op_name(pool) + "+Clip");
      g.expect_exact();
    }
  }
}

TEST(Fusion, SmoothFunctionsJoinTheLayerBefore) {
  GraphMaker g(0);
  g.output(g.add(Unary{UnaryKind::kTanh}, {g.conv(g.input({1, 5, 5, 8}), 20, kFloat)}));
  EXPECT_EQ(g.operations(), Names{"Conv+Tanh"});
  g.expect_within(2e-7F);
}

TEST(MemoryPlan, ConcatenationsAreWrittenInPlace) {
  GraphMaker g(0);
  TensorId x = g.conv(g.input({1, 6, 5, 8}), 24, kFloat);
  for (int i = 0; i < 2; ++i) x = g.add(Concat{3}, {x, g.conv(x, 16, kFloat, square(3, 1, 1))});
  g.output(x);
  EXPECT_EQ(g.operations(), Names(3, "Conv"));
  EXPECT_EQ(g.load().arena_bytes(), 0U);
  g.expect_exact();
}

TEST(MemoryPlan, OutputsMayBeInputsConstantsOrEachOther) {
  GraphMaker g(0);
  const TensorId x = g.input({2, 3});
  const TensorId y = g.add(kRelu, {x});
  for (const TensorId id : {x, y, y, g.add(Reshape{{6}}, {y}), g.graph.add_tensor({{}, {7}})})
    g.output(id);
  g.expect_exact();
}

TEST(MemoryPlan, TheArenaDoesNotGrowWithDepth) {
  const auto arena_of = [](int layers) {
    GraphMaker g(0);
    TensorId x = g.input({1, 8, 8, 64});
    for (int i = 0; i < layers; ++i)
      x = g.add(Combine{kAdd}, {g.conv(x, 64, kBit, square(3, 1, 1)), x});
    g.output(x);
    return g.load().arena_bytes();
  };
  EXPECT_EQ(arena_of(40), arena_of(4));
}

TensorId add_random_node(GraphMaker& g, const std::vector<TensorId>& earlier) {
  const auto any = [&] {
    return g.random.one_in(2) ? earlier.back()
                              : earlier[g.random.between(0, static_cast<int>(earlier.size()) - 1)];
  };
  const TensorId x = any();
  const TensorId other = any();
  const Shape shape = g.graph.shape(x);
  const int channels = g.random.pick({8, 16, 20});
  switch (g.random.between(0, 11)) {
    case 0:
      return g.conv(x, channels, kBit, square(3, 1, 1));
    case 1:
      return g.conv(x, static_cast<int>(shape.back()), kBit);
    case 2:
      return g.conv(g.add(Unary{UnaryKind::kClip, -4, 4}, {x}), channels, kFloat);
    case 3:
      return g.add(Pool{PoolKind::kMax, square(3, 1, 1)}, {x});
    case 4:
      return shape.back() < 100 ? g.add(Concat{3}, {x, other}) : x;
    case 5:
      return g.add(Reshape{shape}, {g.add(Reshape{{shape[1] * shape[2], shape[3]}}, {x})});
    case 6:
      return g.add(kRelu, {x});
    case 7:
      return g.with_channels(g.random.pick({kAdd, kSub, kMul, kPRelu, kMax, kMin}), x);
    case 8:
      return g.conv(x, channels, kInt8);
    case 9: {
      const Binarizer sign{{0}, {0.1F}, {0}, {0}, {0}};
      const TensorId scores =
          g.add(MatMul{MatMul::Bits{sign, sign}}, {x, g.add(Transpose{{0, 1, 3, 2}}, {x})});
      return g.add(MatMul{}, {scores, g.add(Unary{UnaryKind::kClip, -4, 4}, {other})});
    }
    default:
      return g.add(Combine{kAdd}, {x, g.graph.shape(other) == shape ? other : x});
  }
}

TEST(Fusion, RandomGraphsKeepTheirMeaning) {
  for (int seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    GraphMaker g(seed);
    std::vector<TensorId> tensors{g.input({1, 3, 5, 16})};
    while (tensors.size() < 14) tensors.push_back(add_random_node(g, tensors));
    const Links links(g.graph);
    for (const TensorId id : tensors) {
      if (links.readers(id).empty() || g.random.one_in(15)) g.output(id);
    }
    g.expect_exact();
  }
}

TEST(Arena, KeepsBriefAndLastingTensorsApart) {
  for (int seed = 0; seed < 10; ++seed) {
    GraphMaker g(seed);
    std::vector<TensorId> values{g.input({6, 6})};
    for (int i = 0; i < 150; ++i) {
      const TensorId earlier = values[std::max(i - g.random.pick({1, 2, 15, 16, 17, 60}), 0)];
      const TensorId turned = g.add(Transpose{{1, 0}}, {values.back()});
      values.push_back(
          g.add(Combine{CombineKind::kMax}, {g.with_channels(CombineKind::kAdd, turned), earlier}));
    }
    g.output(values.back());
    g.expect_exact();
  }
}

}  // namespace
}  // namespace dabnn::test
