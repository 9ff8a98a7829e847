// A network for the tests that care about how it is run, not about what it computes.
#pragma once

#include "runtime/graph_maker.h"

namespace dabnn::test {

// A float, a binary and an int8 convolution, on an image of `side` by `side`.
inline GraphMaker small_network(int side = 24, int channels = 64) {
  GraphMaker g(0);
  TensorId x = g.conv(g.input({1, side, side, 3}), channels, WeightType::kFloat, square(3));
  x = g.conv(g.add(Pool{PoolKind::kMax, square(2, 2)}, {x}), channels, WeightType::kBit, square(3));
  g.output(g.add(Transpose{{0, 3, 1, 2}}, {g.conv(x, 5, WeightType::kInt8)}));
  return g;
}

}  // namespace dabnn::test
