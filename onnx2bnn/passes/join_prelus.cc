// Keras computes a PReLU as Relu(x) - slope * Relu(-x), and tf2onnx exports those five nodes. One
// of the two terms is always 0, so a PRelu gives the same number as long as the slope is finite and
// just one product rounds.
#include <algorithm>
#include <cmath>
#include <limits>

#include "passes/passes.h"

namespace dabnn::converter {
namespace {

// A tensor as `source` times `sign`, and times a constant if there is a `factor`.
struct Multiple {
  TensorId source;
  float sign = 1;
  std::optional<TensorId> factor;
};

class PReluJoiner {
 public:
  explicit PReluJoiner(Graph& graph) : graph_(graph), links_(graph) {}

  void run() {
    for (Node& node : graph_.nodes) {
      const auto* combine = node.as<Combine>();
      if (combine == nullptr || node.checks_integers) continue;
      if (combine->kind == CombineKind::kSub) {
        join(node, 0, -1);
      } else if (combine->kind == CombineKind::kAdd && !join(node, 0, 1)) {
        join(node, 1, 1);
      }
    }
  }

 private:
  const Node* producer(TensorId id) const {
    if (links_.producer(id) == Links::kNone) return nullptr;
    const Node& node = graph_.nodes[links_.producer(id)];
    return node.checks_integers ? nullptr : &node;
  }

  std::optional<TensorId> relu_input(TensorId id) const {
    constexpr Unary kRelu{UnaryKind::kClip, 0, std::numeric_limits<float>::infinity()};
    const Node* node = producer(id);
    const auto* unary = node != nullptr ? node->as<Unary>() : nullptr;
    return unary != nullptr && *unary == kRelu ? std::optional(node->inputs[0]) : std::nullopt;
  }

  // Returns the other operand and the constant, if `id` is a product with a constant.
  std::optional<std::pair<TensorId, TensorId>> factors(TensorId id) const {
    const Node* node = producer(id);
    const auto* combine = node != nullptr ? node->as<Combine>() : nullptr;
    if (combine == nullptr || combine->kind != CombineKind::kMul) return std::nullopt;
    for (const std::size_t side : {0, 1}) {
      if (graph_.tensors[node->inputs[side]].is_constant())
        return std::pair{node->inputs[1 - side], node->inputs[side]};
    }
    return std::nullopt;
  }

  bool is_minus_one(TensorId id) const { return graph_.tensors[id].constant == std::vector{-1.0F}; }

  // Looks back through a slope, and a negation on either side of it.
  Multiple as_multiple(TensorId id) const {
    constexpr int kMostProducts = 3;
    Multiple multiple{id};
    for (int i = 0; i < kMostProducts; ++i) {
      const auto product = factors(multiple.source);
      if (!product || (multiple.factor && !is_minus_one(product->second))) break;
      multiple.source = product->first;
      if (is_minus_one(product->second)) {
        multiple.sign = -multiple.sign;
      } else {
        multiple.factor = product->second;
      }
    }
    return multiple;
  }

  // `node` adds its input `side` and `sign` times its other one.
  bool join(Node& node, std::size_t side, float sign) {
    const auto x = relu_input(node.inputs[side]);
    const Multiple negative = as_multiple(node.inputs[1 - side]);
    const auto negated = relu_input(negative.source);
    const auto negation = negated ? factors(*negated) : std::nullopt;
    if (!x || !negative.factor || !negation || negation->first != *x ||
        !is_minus_one(negation->second) || graph_.shape(*x) != graph_.shape(node.output))
      return false;
    Tensor slope = graph_.tensors[*negative.factor];
    if (!std::ranges::all_of(slope.constant, [](float k) { return std::isfinite(k); }))
      return false;
    for (float& k : slope.constant) k *= -sign * negative.sign;
    node.op = Combine{CombineKind::kPRelu};
    node.inputs = {*x, graph_.add_tensor(std::move(slope))};
    return true;
  }

  Graph& graph_;
  Links links_;
};

}  // namespace

void join_prelus(Graph& graph) { PReluJoiner(graph).run(); }

}  // namespace dabnn::converter
