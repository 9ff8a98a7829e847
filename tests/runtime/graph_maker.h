// Builds graphs, and runs them both by the definitions in operators.h and through the runtime.
#pragma once

#include <string>
#include <vector>

#include "dabnn/dabnn.h"
#include "graph.h"
#include "random.h"

namespace dabnn::test {

using Tensors = std::vector<std::vector<float>>;

// Its numbers are small multiples of a quarter, so every engine must get the very same floats.
class GraphMaker {
 public:
  explicit GraphMaker(int seed) : random(seed) {}

  TensorId input(const Shape& shape, ElementType type = ElementType::kFloat32);
  TensorId add(Op op, std::vector<TensorId> operands);
  // Combines `x` with a random constant for each channel.
  TensorId with_channels(CombineKind kind, TensorId x);
  // Random weights, scales and biases; and for bit weights, a binarizer.
  Conv make_conv(TensorId x, int outputs, WeightType type, const Window& window = {},
                 int groups = 1);
  TensorId conv(TensorId x, int outputs, WeightType type, const Window& window = {}) {
    return add(make_conv(x, outputs, type, window), {x});
  }
  void output(TensorId x, ElementType type = ElementType::kFloat32);

  std::vector<std::uint8_t> bytes() const;
  Model load(const std::string& instruction_set = "") const;
  // The inputs and outputs lie against guard pages. It can count what the runs allocate.
  Tensors run(const Model& model, int threads = 1, std::size_t* allocations = nullptr) const;
  Tensors run_by_definition() const;
  // Checks every instruction set, on one thread and on three, and that no run allocates.
  void expect_results(const Tensors& expected, float tolerance = 0) const;
  void expect_exact() const { expect_results(run_by_definition()); }
  void expect_within(float tolerance) const { expect_results(run_by_definition(), tolerance); }
  std::vector<std::string> operations() const;

  Random random;
  Graph graph;
  Tensors inputs;
};

inline Window square(int size, int stride = 1, int pad = 0) {
  return {{size, stride, 1, pad, pad}, {size, stride, 1, pad, pad}};
}

}  // namespace dabnn::test
