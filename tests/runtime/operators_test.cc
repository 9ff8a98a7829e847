// Each operator but the products, on random shapes, against its definition.
#include <gtest/gtest.h>

#include <numeric>

#include "runtime/graph_maker.h"

namespace dabnn::test {
namespace {

Shape random_shape(Random& random) {
  Shape shape(random.between(1, 4));
  for (std::int64_t& size : shape) size = random.between(1, 4);
  shape.back() = random.pick({1, 3, 8, 19, 70});
  return shape;
}

// Calls `build(g, x, axis)` with a random input and one of its axes, and checks all that it gives.
template <class Build>
void check_operator(float tolerance, Build build) {
  for (int seed = 0; seed < 12 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    GraphMaker g(seed);
    const Shape shape = random_shape(g.random);
    const TensorId x = g.input(shape);
    build(g, x, g.random.between(0, static_cast<int>(shape.size()) - 1));
    g.expect_within(tolerance);
  }
}

// An input that broadcasts to the shape of `x`.
TensorId narrower_input(GraphMaker& g, TensorId x) {
  Shape shape = g.graph.shape(x);
  for (std::int64_t& size : shape) size = g.random.one_in(3) ? 1 : size;
  shape.erase(shape.begin(), shape.begin() + g.random.between(0, 1));
  return g.input(shape);
}

TEST(Operators, EveryFunctionOfOneValue) {
  check_operator(1e-6F, [](GraphMaker& g, TensorId x, int) {
    for (std::size_t kind = 0; kind < kUnaryKindNames.size(); ++kind) {
      const Unary op{static_cast<UnaryKind>(kind), 0.25F, 0.5F};
      g.output(g.add(op, {x}));
      g.output(g.add(op, {g.with_channels(CombineKind::kMul, x)}));  // in an epilogue
    }
    g.output(g.add(Lookup{{0.03F, 5}, g.random.multiples(Lookup::kEntries, 99)}, {x}));
  });
}

TEST(Operators, EveryFunctionOfSeveralValues) {
  check_operator(1e-6F, [](GraphMaker& g, TensorId x, int) {
    const TensorId y = narrower_input(g, x);
    for (std::size_t kind = 0; kind < kCombineKindNames.size(); ++kind) {
      const Combine op{static_cast<CombineKind>(kind)};
      g.output(g.add(op, {x, y}));
      g.output(g.add(op, {y, x}));
      g.output(g.with_channels(op.kind, x));
    }
    g.output(g.add(Select{}, {narrower_input(g, x), x, y}));
  });
}

TEST(Operators, AlongAnAxis) {
  check_operator(1e-6F, [](GraphMaker& g, TensorId x, int axis) {
    const int size = static_cast<int>(g.graph.shape(x)[axis]);
    for (std::size_t kind = 0; kind < kReduceKindNames.size(); ++kind) {
      g.output(g.add(Reduce{static_cast<ReduceKind>(kind), axis}, {x}));
    }
    for (const bool variant : {false, true}) {
      g.output(g.add(Softmax{axis, variant}, {x}));
      g.output(g.add(TopK{axis, g.random.between(1, size), variant}, {x}));
    }
    Resample resample{axis, 2, {}, g.random.multiples(10, 4)};
    while (resample.indices.size() < 10) resample.indices.push_back(g.random.between(0, size - 1));
    g.output(g.add(resample, {x}));
  });
}

TEST(Operators, ThatOnlyMoveValues) {
  check_operator(0, [](GraphMaker& g, TensorId x, int axis) {
    const Shape shape = g.graph.shape(x);
    Shape order = plain_order(shape.size());
    std::rotate(order.begin(), order.begin() + axis, order.end());
    g.output(g.add(Transpose{order}, {x}));
    std::swap(order[axis], order[g.random.between(0, axis)]);
    g.output(g.add(Transpose{order}, {x}));
    g.output(g.add(Transpose{{0, 2, 3, 1}}, {g.input({2, g.random.between(1, 5), 7, 9})}));

    Slice backwards{Shape(shape.size()), Shape(shape.size(), 1), shape};
    backwards.start[axis] = shape[axis] - 1;
    backwards.step[axis] = shape[axis] > 1 ? -2 : 0;
    backwards.size[axis] = (shape[axis] + 1) / 2;
    const TensorId sliced = g.add(backwards, {x});
    g.output(g.add(Concat{axis}, {sliced, x, sliced}));

    Pad pad{Shape(shape.size()), Shape(shape.size(), 1), 9};
    pad.before[axis] = 2;
    g.output(g.add(pad, {x}));

    const TensorId indices = g.input({2, 3}, ElementType::kInt64);
    const int size = static_cast<int>(shape[axis]);
    for (float& index : g.inputs.back())
      index = static_cast<float>(g.random.between(-size, size - 1));
    g.output(g.add(Gather{axis}, {x, indices}));
  });
}

TEST(Operators, Poolings) {
  check_operator(1e-6F, [](GraphMaker& g, TensorId, int) {
    const TensorId x = g.input({2, 7, 6, g.random.pick({3, 16, 37})});
    const auto extent = [&] {
      return Extent{g.random.between(2, 3), g.random.between(1, 3), g.random.between(1, 2),
                    g.random.between(0, 1), 1};
    };
    for (std::size_t kind = 0; kind < kPoolKindNames.size(); ++kind) {
      const Pool pool{static_cast<PoolKind>(kind), {extent(), extent()}, g.random.between(0, 1)};
      g.output(g.add(pool, {x}));
    }
  });
}

}  // namespace
}  // namespace dabnn::test
