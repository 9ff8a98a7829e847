#include "cut.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "runtime/graph_maker.h"

namespace dabnn::train {
namespace {

using test::GraphMaker;

TensorId add_layer(GraphMaker& g, const std::string& name, Op op, std::vector<TensorId> inputs) {
  const TensorId output = g.add(std::move(op), std::move(inputs));
  g.graph.nodes.back().name = name;
  return output;
}

TensorId add_dense(GraphMaker& g, const std::string& name, TensorId x, int outputs) {
  return add_layer(g, name, g.make_conv(x, outputs, WeightType::kFloat), {x});
}

std::string refusal_of(const GraphMaker& g, const std::string& layer) {
  return Cut::make(g.graph, layer).status().message();
}

// A head of 3 classes for 8 features.
Conv any_head() {
  GraphMaker g(1);
  return g.make_conv(g.input({1, 8}), 3, WeightType::kFloat);
}

TEST(Cut, FeaturesAreTheLevelsThatTheLayerRead) {
  for (int seed = 0; seed < 30; ++seed) {
    GraphMaker g(seed);
    const TensorId x = g.input({1, 2, 2, 12});
    Conv conv =
        g.make_conv(x, 5, seed % 3 == 0 ? WeightType::kInt8 : WeightType::kBit, test::square(2));
    if (seed % 3 == 1) {
      conv.binarizer->upper_threshold = conv.binarizer->threshold;
      for (float& threshold : conv.binarizer->upper_threshold) threshold += 0.5F;
    }
    g.output(g.add(conv, {x}));
    g.graph = Cut::make(g.graph, "").value().backbone();
    const std::vector<float> features = g.run(g.load())[0];
    ASSERT_EQ(features.size(), 48U);
    for (std::size_t i = 0; i < features.size(); ++i) {
      const float value = g.inputs[0][i];
      if (const auto& q = conv.quantizer) {
        const float code = std::nearbyint(value / q->scale) + static_cast<float>(q->zero_point);
        ASSERT_EQ(features[i], std::clamp(code, -128.0F, 127.0F) + 128);
      } else {
        const Binarizer& b = *conv.binarizer;
        const int level = b.sign(i % 12, value) * (b.inverted[i % 12] != 0 ? -1 : 1) + 1;
        ASSERT_EQ(features[i], b.upper_threshold.empty() ? level / 2 : level);
      }
    }
  }
}

TEST(Cut, KeepsTheSoftmaxAndTheOutputsBeforeIt) {
  GraphMaker g(0);
  const TensorId hidden = add_dense(g, "hidden", g.input({1, 6}), 8);
  const TensorId logits = add_dense(g, "last", hidden, 20);
  g.output(g.add(Softmax{1}, {logits}));
  g.output(logits);
  g.output(hidden);
  const Graph original = g.graph;
  const std::vector<float> embedding = g.run(g.load())[2];

  const Cut cut = Cut::make(g.graph, "").value();
  EXPECT_EQ(cut.layer(), "last");
  g.graph = cut.join(any_head(), {"a", "b", "c"}).value();
  ASSERT_EQ(g.graph.outputs.size(), 2U);
  EXPECT_EQ(g.graph.outputs[0].name, original.outputs[0].name);
  const test::Tensors outputs = g.run(g.load());
  EXPECT_NEAR(outputs[0][0] + outputs[0][1] + outputs[0][2], 1, 1e-5);
  EXPECT_EQ(outputs[1], embedding);
}

TEST(Cut, ScoresTakeThePlaceOfAnArgMax) {
  GraphMaker g(0);
  const TensorId logits = add_dense(g, "last", g.input({1, 8}), 20);
  g.output(g.add(Reduce{ReduceKind::kArgMax, 1}, {logits}), ElementType::kInt64);
  g.graph = Cut::make(g.graph, "").value().join(any_head(), {}).value();
  EXPECT_EQ(g.load().outputs()[0].type, ElementType::kFloat32);
  EXPECT_EQ(g.load().outputs()[0].shape, (Shape{1, 3}));
}

TEST(Cut, NamesWhatItCannotReplace) {
  GraphMaker g(0);
  const TensorId x = g.input({1, 4, 4, 3});
  const TensorId conv = add_dense(g, "conv", x, 3);
  const TensorId sum = add_layer(g, "sum", Combine{}, {conv, x});
  g.output(add_layer(g, "pool", Pool{PoolKind::kMax, test::square(4)}, {sum}));
  EXPECT_NE(refusal_of(g, "").find("no dense layer"), std::string::npos);
  EXPECT_NE(refusal_of(g, "fc").find("are \"conv\""), std::string::npos);
  EXPECT_NE(refusal_of(g, "sum").find("reads 2 computed tensors"), std::string::npos);
  EXPECT_EQ(Cut::make(g.graph, "conv").value().features(), 48U);
  EXPECT_EQ(Cut::make(g.graph, "pool").value().features(), 48U);
}

}  // namespace
}  // namespace dabnn::train
