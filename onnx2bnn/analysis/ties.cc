#include "analysis/ties.h"

#include <algorithm>
#include <cmath>

namespace dabnn::converter {
namespace {

using Hits = TieAnalysis::Hits;

// Round numbers are the multiples of 1/256. A trained bias is one about once in 100,000.
constexpr double kRoundDivisions = 256;

bool is_round(float x) { return x * kRoundDivisions == std::floor(x * kRoundDivisions); }

bool none_negative(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float x) { return x >= 0; });
}

TieAnalysis after_adding(TieAnalysis x, const std::vector<float>& constant) {
  x.nonnegative = x.nonnegative && none_negative(constant);
  if (x.hits != Hits::kAnything && std::ranges::none_of(constant, is_round)) {
    x.hits = Hits::kNothing;
    x.fresh = true;
  }
  return x;
}

// For a tensor of which some elements are simply `value`.
TieAnalysis also_holding(TieAnalysis x, float value) {
  if (std::isfinite(value))
    x.hits = std::max(x.hits, is_round(value) ? Hits::kRound : Hits::kAnything);
  return x;
}

TieAnalysis with_constant(CombineKind kind, TieAnalysis x, const std::vector<float>& constant,
                          bool reversed) {
  const bool has_zero = std::ranges::count(constant, 0.0F) > 0;
  switch (kind) {
    case CombineKind::kAdd:
      return after_adding(x, constant);
    case CombineKind::kSub:
      x.nonnegative = false;
      return after_adding(x, constant);
    case CombineKind::kDiv:
    case CombineKind::kPRelu:
      if (reversed) return {};
      [[fallthrough]];
    case CombineKind::kMul:
      x.nonnegative = x.nonnegative && none_negative(constant);
      return has_zero ? also_holding(x, 0) : x;
    case CombineKind::kMax:
      return {.nonnegative = x.nonnegative || none_negative(constant)};
    default:
      return {};
  }
}

TieAnalysis of_binary(const Graph& graph, const Node& node, const TieAnalysis& a,
                      const TieAnalysis& b) {
  const CombineKind kind = std::get<Combine>(node.op).kind;
  for (const int side : {0, 1}) {
    const Tensor& tensor = graph.tensors[node.inputs[side]];
    if (tensor.is_constant())
      return with_constant(kind, side == 0 ? b : a, tensor.constant, side == 0);
  }
  const bool nonnegative = a.nonnegative && b.nonnegative;
  const Hits worst = std::max({a.hits, b.hits, Hits::kRound});
  if (kind == CombineKind::kMul) return {worst, nonnegative};
  if (kind != CombineKind::kAdd && kind != CombineKind::kSub) return {};
  // One side's arbitrary constant survives, unless the other side can hold it too, as in x -
  // pool(x).
  const bool a_arbitrary = a.hits == Hits::kNothing;
  const bool b_arbitrary = b.hits == Hits::kNothing;
  const bool survives = (a_arbitrary || b_arbitrary) && (a.fresh || b.fresh);
  return {survives ? Hits::kNothing : worst, nonnegative && kind == CombineKind::kAdd,
          (a.fresh && (a_arbitrary || b.fresh)) || (b.fresh && b_arbitrary)};
}

TieAnalysis of_node(const Graph& graph, const Node& node, const std::vector<TieAnalysis>& inputs) {
  TieAnalysis x = inputs[0];
  if (const auto* conv = node.as<Conv>())
    return after_adding({.hits = Hits::kRound, .fresh = true}, conv->bias);
  if (node.as<Combine>() != nullptr) return of_binary(graph, node, x, inputs[1]);
  if (const auto* unary = node.as<Unary>()) {
    if (unary->kind == UnaryKind::kClip) {
      x.nonnegative = (x.nonnegative || unary->alpha >= 0) && unary->beta >= 0;
      return also_holding(also_holding(x, unary->alpha), unary->beta);
    }
    return {.nonnegative = unary->kind == UnaryKind::kAbs || unary->kind == UnaryKind::kSigmoid};
  }
  if (const auto* lookup = node.as<Lookup>())
    return {.nonnegative = none_negative(lookup->entries)};
  if (const auto* pad = node.as<Pad>()) {
    x.nonnegative = x.nonnegative && pad->value >= 0;
    return also_holding(x, pad->value);
  }
  if (node.as<Concat>() != nullptr) {
    for (const TieAnalysis& other : inputs) {
      x = {std::max(x.hits, other.hits), x.nonnegative && other.nonnegative,
           x.fresh && other.fresh};
    }
    return x;
  }
  const bool keeps_values = node.as<Pool>() != nullptr || node.as<Reshape>() != nullptr ||
                            node.as<Transpose>() != nullptr || node.as<Slice>() != nullptr ||
                            node.as<Gather>() != nullptr;
  return keeps_values ? x : TieAnalysis{};
}

}  // namespace

bool TieAnalysis::can_hit(float low, float high) const {
  if (hits == Hits::kRound) return std::ceil(low * kRoundDivisions) < high * kRoundDivisions;
  return hits == Hits::kAnything;
}

std::vector<TieAnalysis> analyze_ties(const Graph& graph, const Links& links) {
  std::vector<TieAnalysis> ties(graph.tensors.size());
  for (TensorId id = 0; id < ties.size(); ++id) {
    ties[id].nonnegative =
        graph.tensors[id].is_constant() && none_negative(graph.tensors[id].constant);
  }
  for (const Port& port : graph.inputs) {
    ties[port.tensor].nonnegative =
        port.type == ElementType::kUInt8 || port.type == ElementType::kBool;
  }
  for (const Node& node : graph.nodes) {
    std::vector<TieAnalysis> inputs;
    for (const TensorId id : node.inputs) {
      inputs.push_back(ties[id]);
      inputs.back().fresh &= links.readers(id).size() == 1;
    }
    ties[node.output] = of_node(graph, node, inputs);
  }
  return ties;
}

}  // namespace dabnn::converter
