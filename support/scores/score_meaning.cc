#include "score_meaning.h"

#include <algorithm>
#include <cmath>

namespace dabnn::command {
namespace {

using Kind = ScoreMeaning::Kind;

constexpr ScoreMeaning kProbability{Kind::kProbabilities};
constexpr ScoreMeaning kClass{Kind::kClasses};

// The meaning of gain * x + offset. A negative gain gives the complement, as in 1 - p.
ScoreMeaning scaled(const ScoreMeaning& x, double gain, double offset) {
  if (x.kind != Kind::kProbabilities || !std::isnormal(gain)) return {};
  const double a = gain * x.zero + offset;
  const double b = gain * x.one + offset;
  return {Kind::kProbabilities, std::min(a, b), std::max(a, b)};
}

// Whether each entry is within `tolerance` of `function` of the input that selects it.
template <class Function>
bool tabulates(const Lookup& op, double tolerance, Function function) {
  for (int q = -128; q < 128; ++q) {
    const double x = double{op.quantizer.scale} * (q - op.quantizer.zero_point);
    if (!(std::abs(op.entries[q + 128] - function(x)) <= tolerance)) return false;
  }
  return true;
}

// The converter folds a quantizer and the functions of one value that follow it into one table.
ScoreMeaning after_lookup(const Lookup& op, const ScoreMeaning& input, bool gives_codes) {
  if (tabulates(op, 0.01, [](double x) { return 1 / (1 + std::exp(-x)); })) return kProbability;
  const double first = op.entries.front();
  const double step = (op.entries.back() - first) / 255;
  if (!(step > 0)) return {};
  const double gain = step / op.quantizer.scale;
  const double offset = first + step * (128 + op.quantizer.zero_point);
  if (tabulates(op, step / 100, [&](double x) { return gain * x + offset; })) {
    if (input.kind == Kind::kProbabilities) return scaled(input, gain, offset);
    return gives_codes ? ScoreMeaning{Kind::kLogits, offset, offset + gain} : ScoreMeaning{};
  }
  // A second quantizer rounds and clips the first one's values.
  const auto clipped = [&](double x) { return std::clamp<double>(x, first, op.entries.back()); };
  return input.kind == Kind::kProbabilities && tabulates(op, 0.05, clipped) ? input
                                                                            : ScoreMeaning{};
}

class MeaningTracer {
 public:
  explicit MeaningTracer(const Graph& graph)
      : graph_(graph), links_(graph), meanings_(graph.tensors.size()) {
    for (const Node& node : graph.nodes) meanings_[node.output] = trace(node);
  }

  const ScoreMeaning& of(TensorId id) const { return meanings_[id]; }

 private:
  ScoreMeaning trace(const Node& node) const {
    const ScoreMeaning& x = of(node.inputs[0]);
    if (const auto* op = node.as<Softmax>()) return op->logarithm ? ScoreMeaning{} : kProbability;
    if (const auto* op = node.as<Unary>()) return after_unary(node, op->kind);
    if (const auto* op = node.as<Combine>()) return after_combine(node, op->kind);
    if (const auto* op = node.as<Lookup>())
      return after_lookup(*op, x, graph_.outputs[0].type != ElementType::kFloat32);
    if (const auto* op = node.as<TopK>()) return op->indices ? kClass : x;
    if (const auto* op = node.as<Reduce>()) {
      if (op->kind == ReduceKind::kArgMax || op->kind == ReduceKind::kLastArgMax) return kClass;
      return op->kind != ReduceKind::kSum && x.kind == Kind::kProbabilities ? x : ScoreMeaning{};
    }
    if (node.as<Pool>() != nullptr) return x.kind == Kind::kProbabilities ? x : ScoreMeaning{};
    const bool moves = node.as<Reshape>() != nullptr || node.as<Transpose>() != nullptr ||
                       node.as<Slice>() != nullptr || node.as<Gather>() != nullptr;
    const bool joins_alike =
        node.as<Concat>() != nullptr &&
        std::ranges::all_of(node.inputs, [&](TensorId id) { return of(id) == x; });
    return moves || joins_alike ? x : ScoreMeaning{};
  }

  ScoreMeaning after_unary(const Node& node, UnaryKind kind) const {
    if (kind == UnaryKind::kSigmoid || kind == UnaryKind::kHardSigmoid) return kProbability;
    const auto* softmax = producer<Softmax>(node.inputs[0]);
    if (kind == UnaryKind::kExp && softmax != nullptr && softmax->logarithm) return kProbability;
    const ScoreMeaning& x = of(node.inputs[0]);
    if (kind == UnaryKind::kClip) return x;
    const bool rounds = kind == UnaryKind::kRound || kind == UnaryKind::kFloor ||
                        kind == UnaryKind::kCeil || kind == UnaryKind::kTrunc;
    if (!rounds) return {};
    return x == kProbability ? kClass : x;
  }

  ScoreMeaning after_combine(const Node& node, CombineKind kind) const {
    const ScoreMeaning& a = of(node.inputs[0]);
    const ScoreMeaning& b = of(node.inputs[1]);
    const std::optional<double> left = number(node.inputs[0]);
    const std::optional<double> right = number(node.inputs[1]);
    switch (kind) {
      case CombineKind::kAdd:
        if (left) return scaled(b, 1, *left);
        if (right) return scaled(a, 1, *right);
        // An ensemble's votes.
        if (a.kind != Kind::kProbabilities || b.kind != Kind::kProbabilities) return {};
        return {Kind::kProbabilities, a.zero + b.zero, a.one + b.one};
      case CombineKind::kSub:
        if (left) return scaled(b, -1, *left);
        return right ? scaled(a, 1, -*right) : ScoreMeaning{};
      case CombineKind::kMul:
        if (left) return scaled(b, *left, 0);
        return right ? scaled(a, *right, 0) : ScoreMeaning{};
      case CombineKind::kDiv:
        if (right) return scaled(a, 1 / *right, 0);
        return divides_by_own_sum(node) ? kProbability : ScoreMeaning{};
      case CombineKind::kMax:
      case CombineKind::kMin:
        if (left) return b;
        return right || a == b ? a : ScoreMeaning{};
      case CombineKind::kEqual:
      case CombineKind::kLess:
      case CombineKind::kLessOrEqual:
        return kClass;
      default:
        return {};
    }
  }

  // A softmax that is written out ends so.
  bool divides_by_own_sum(const Node& node) const {
    const TensorId total = unshaped(node.inputs[1]);
    const auto* sum = producer<Reduce>(total);
    return sum != nullptr && sum->kind == ReduceKind::kSum &&
           unshaped(graph_.nodes[links_.producer(total)].inputs[0]) == unshaped(node.inputs[0]);
  }

  TensorId unshaped(TensorId id) const {
    while (producer<Reshape>(id) != nullptr) id = graph_.nodes[links_.producer(id)].inputs[0];
    return id;
  }

  template <class T>
  const T* producer(TensorId id) const {
    const std::size_t index = links_.producer(id);
    return index == Links::kNone ? nullptr : graph_.nodes[index].as<T>();
  }

  // The value of a constant that is the same throughout.
  std::optional<double> number(TensorId id) const {
    const std::vector<float>& values = graph_.tensors[id].constant;
    if (values.empty() || std::ranges::count(values, values[0]) != std::ssize(values)) return {};
    return values[0];
  }

  const Graph& graph_;
  Links links_;
  std::vector<ScoreMeaning> meanings_;
};

}  // namespace

ScoreMeaning find_score_meaning(const Graph& graph) {
  return MeaningTracer(graph).of(graph.outputs[0].tensor);
}

}  // namespace dabnn::command
