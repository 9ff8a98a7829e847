// Products of two computed tensors, against the definition.
#include <gtest/gtest.h>

#include "runtime/graph_maker.h"

namespace dabnn::test {
namespace {

// Two levels or three, about 0 or not, rising or falling.
Binarizer random_levels(Random& random) {
  Binarizer b{random.multiples(1, 2),
              {},
              random.bytes(1, 1),
              {random.pick({0.0F, 0.0F, 1.0F, -1.0F, 0.25F})},
              {0}};
  if (random.one_in(3)) b.upper_threshold = {b.threshold[0] + random.pick({0.1F, 0.6F})};
  return b;
}

MatMul random_matmul(Random& random, bool binary) {
  if (!binary) return {};
  return {MatMul::Bits{random_levels(random), random_levels(random), random.pick({1.0F, -0.5F})}};
}

using MatMulOfBits = testing::TestWithParam<bool>;

TEST_P(MatMulOfBits, MatchesTheDefinitionOnRandomShapes) {
  for (int seed = 0; seed < 50 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    GraphMaker g(seed);
    Random& random = g.random;
    Shape left(random.between(2, 4), random.between(1, 2));
    Shape right = left;
    left.end()[-2] = random.pick({1, 2, 9, 17});
    left.back() = right.end()[-2] = random.pick({1, 7, 16, 64, 77, 130});
    right.back() = random.pick({1, 5, 16, 32, 41, 70});
    TensorId y = g.add(random_matmul(random, GetParam()), {g.input(left), g.input(right)});
    if (random.one_in(3)) y = g.add(Combine{CombineKind::kAdd}, {y, g.input(g.graph.shape(y))});
    const int uses = random.between(1, 3);
    if ((uses & 1) != 0) g.output(y);
    if ((uses & 2) != 0) g.output(g.conv(y, 8, WeightType::kBit));
    g.expect_exact();
  }
}

TEST_P(MatMulOfBits, PacksAWideOperandInSeveralPanels) {
  GraphMaker g(0);
  const std::int64_t depth = GetParam() ? 9000 : 600;
  g.output(
      g.add(random_matmul(g.random, GetParam()), {g.input({2, depth}), g.input({depth, 150})}));
  g.expect_exact();
}

TEST_P(MatMulOfBits, RunsOnTheKernelThatADenseLayerGets) {
  GraphMaker g(0);
  const TensorId x = g.input({40, 64});
  MatMul op = random_matmul(g.random, GetParam());
  if (op.bits) op.bits->left.offset = {0};
  g.output(g.add(op, {x, g.input({64, 32})}));
  g.output(g.conv(x, 32, GetParam() ? WeightType::kBit : WeightType::kFloat));
  const Model model = g.load();
  const std::vector<LayerInfo>& layers = model.layers();
  EXPECT_EQ(layers.end()[-2].operation, "MatMul");
  EXPECT_EQ(layers.end()[-2].kernel, layers.back().kernel);
  EXPECT_EQ(layers.end()[-2].multiply_adds, 40U * 64 * 32);
}

INSTANTIATE_TEST_SUITE_P(Operands, MatMulOfBits, testing::Bool());

TEST(MatMulShortcut, IsNotOverwrittenWhileItIsAnOperand) {
  GraphMaker g(0);
  const TensorId x = g.input({80, 80});
  const TensorId right = g.add(Transpose{{1, 0}}, {x});
  const TensorId sum = g.add(Combine{CombineKind::kAdd}, {g.add(MatMul{}, {x, right}), right});
  g.output(g.add(Transpose{{1, 0}}, {sum}));
  g.expect_exact();
}

}  // namespace
}  // namespace dabnn::test
