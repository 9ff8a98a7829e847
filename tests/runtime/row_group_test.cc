// Layers that work by rows must join into one pass, and that must change nothing.
#include <gtest/gtest.h>

#include "runtime/graph_maker.h"

namespace dabnn::test {
namespace {

TensorId scalar(GraphMaker& g, float value) { return g.graph.add_tensor({{}, {value}}); }

TEST(RowGroup, ASpelledOutLayerNormIsOnePassThatStoresNothing) {
  using enum CombineKind;
  GraphMaker g(0);
  const TensorId x = g.input({2, 67, 72});
  const Reduce mean{ReduceKind::kMean, 2};
  const TensorId centred = g.add(Combine{kSub}, {x, g.add(mean, {x})});
  const TensorId variance = g.add(mean, {g.add(Combine{kPow}, {centred, scalar(g, 2)})});
  const TensorId deviation =
      g.add(Unary{UnaryKind::kSqrt}, {g.add(Combine{kAdd}, {variance, scalar(g, 1e-5F)})});
  g.output(g.with_channels(kMul, g.add(Combine{kDiv}, {centred, deviation})));
  EXPECT_EQ(g.operations(), std::vector<std::string>{"Reduce+Sub+Pow+Reduce+Add+Sqrt+Div+Mul"});
  EXPECT_EQ(g.load().arena_bytes(), 0U);
  g.expect_within(1e-6F);
}

TEST(RowGroup, ASmoothFunctionAndItsBinarizerStoreOnlyBits) {
  GraphMaker g(0);
  const TensorId x = g.input({200, 50});
  const TensorId gated = g.add(Combine{CombineKind::kMul}, {x, g.add(Unary{UnaryKind::kErf}, {x})});
  g.output(g.conv(gated, 4, WeightType::kBit));
  EXPECT_EQ(g.operations(), (std::vector<std::string>{"Erf+Mul+Binarize", "Dense"}));
  EXPECT_LT(g.load().arena_bytes(), 2000U);
  g.expect_exact();
}

// Each is exact on the tests' numbers.
TensorId add_row_node(GraphMaker& g, TensorId x, TensorId other) {
  using enum CombineKind;
  Shape shape = g.graph.shape(x);
  const int last = static_cast<int>(shape.size()) - 1;
  const CombineKind kind = g.random.pick({kAdd, kSub, kMax, kMin, kLess});
  switch (g.random.between(0, 5)) {
    case 0:
      return g.add(Reduce{g.random.pick({ReduceKind::kMax, ReduceKind::kLastArgMax}), last}, {x});
    case 1:
      return g.add(Unary{g.random.pick({UnaryKind::kAbs, UnaryKind::kFloor})}, {x});
    case 2:
      return g.with_channels(g.random.pick({kMul, kAdd, kPRelu}), x);
    case 3:
      for (std::int64_t& size : shape) size = g.random.one_in(2) ? 1 : size;
      shape.erase(shape.begin(), shape.begin() + g.random.between(0, 2));
      return g.add(Combine{kind}, {g.input(shape), x});
    case 4:
      return g.add(Select{}, {other, x, scalar(g, 1)});
    default:
      return g.add(Combine{kind}, {x, other});
  }
}

TEST(RowGroup, RandomRunsKeepTheirMeaning) {
  std::size_t joined = 0;
  for (int seed = 0; seed < 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    GraphMaker g(seed);
    const Shape shapes[] = {
        {2, 2, 131, 16}, {1, 43, 3, 65}, {3, 2800}, {2, 4100}, {7, 5, 2, 3, 40}};
    std::vector<TensorId> tensors{g.input(shapes[seed % std::size(shapes)])};
    while (tensors.size() < 8) {
      const TensorId other = tensors[g.random.between(0, static_cast<int>(tensors.size()) - 1)];
      tensors.push_back(add_row_node(g, tensors.back(), other));
    }
    const TensorId middle = tensors[g.random.between(1, 6)];
    const int last = static_cast<int>(g.graph.shape(middle).size()) - 1;
    g.output(g.add(Concat{last}, {tensors.back(), middle}));
    if (g.random.one_in(2)) {
      Conv conv =
          g.make_conv(tensors.back(), 1, seed % 3 == 0 ? WeightType::kFloat : WeightType::kBit);
      if (conv.binarizer) conv.binarizer->upper_threshold.assign(conv.binarizer->offset.size(), 1);
      g.output(g.add(conv, {tensors.back()}));
    }
    const Model model = g.load();
    joined += std::ranges::count_if(
        model.layers(), [](const LayerInfo& layer) { return layer.kernel.starts_with("rows_"); });
    g.expect_exact();
  }
  EXPECT_GT(joined, 15U);
}

TEST(LargeImages, AreAveragedWithoutDrift) {
  GraphMaker g(0);
  const TensorId x = g.input({2, 90, 100, 3});
  std::ranges::fill(g.inputs[0], 0.1F);
  g.output(g.add(Combine{CombineKind::kMul},
                 {g.add(Pool{PoolKind::kAverage, {{90}, {100}}}, {x}), scalar(g, 2)}));
  g.expect_results({std::vector<float>(6, 0.2F)});
}

}  // namespace
}  // namespace dabnn::test
