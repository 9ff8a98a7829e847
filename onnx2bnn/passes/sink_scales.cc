// A layer may need its input transposed or reshaped, and import puts those nodes directly before
// it: after the scale of sign(x) * scale. `binarize` looks for the scale there, so this moves the
// two factors separately, and multiplies them last.
#include <algorithm>

#include "analysis/two_levels.h"
#include "passes/passes.h"
#include "refusal.h"

namespace dabnn::converter {
namespace {

// `scales` broadcasts to `from`. Returns the shape in which it broadcasts to the reshaped tensor,
// unless the reshape merges an axis that it varies along with one that it doesn't.
std::optional<Shape> reshaped_scales(const Shape& scales, const Shape& from, const Shape& to) {
  Shape result = to;
  for (std::size_t j = 0; j < to.size(); ++j) {
    bool varies = false;
    bool repeats = false;
    for (std::size_t i = 0; i < from.size(); ++i) {
      const bool overlap = std::max(inner_count(from, i), inner_count(to, j)) <
                           std::min(inner_count(from, i) * from[i], inner_count(to, j) * to[j]);
      if (overlap) (scales[i] == 1 ? repeats : varies) = true;
    }
    if (varies && repeats) return std::nullopt;
    if (!varies) result[j] = 1;
  }
  return result;
}

// Returns the product of `values` and `scales` after `moves`, if it has one scale for each row.
std::optional<TensorId> multiply_after(Graph& graph, const std::vector<Node>& moves,
                                       const std::string& name, TensorId values, TensorId scales) {
  const auto add = [&](Op op, TensorId x) {
    return must(graph.add_node(name, std::move(op), {x}));
  };
  const Shape ranked = with_rank(graph.shape(scales), graph.shape(values).size());
  if (ranked != graph.shape(scales)) scales = add(Reshape{ranked}, scales);
  for (const Node& move : moves) {
    const Shape& own = graph.shape(scales);
    const auto* transpose = move.as<Transpose>();
    const auto shape = transpose != nullptr
                           ? permuted(own, transpose->order)
                           : reshaped_scales(own, graph.shape(values), graph.shape(move.output));
    if (!shape) return std::nullopt;
    const bool stays = transpose == nullptr || keeps_element_order(own, transpose->order);
    scales = add(stays ? Op{Reshape{*shape}} : move.op, scales);
    values = add(move.op, values);
  }
  if (channel_count(graph.shape(scales)) != 1) return std::nullopt;
  return must(graph.add_node(name, Combine{CombineKind::kMul}, {values, scales}));
}

void sink_scale_to(Graph& graph, const Links& links, std::size_t layer) {
  std::vector<Node> moves;
  const Node* before = nullptr;
  for (TensorId id = graph.nodes[layer].inputs[0];; id = before->inputs[0]) {
    if (links.producer(id) == Links::kNone || links.only_reader(id) == Links::kNone) return;
    before = &graph.nodes[links.producer(id)];
    if (before->checks_integers) return;
    if (before->as<Reshape>() == nullptr && before->as<Transpose>() == nullptr) break;
    moves.push_back(*before);
  }
  const auto* combine = before->as<Combine>();
  if (moves.empty() || combine == nullptr || combine->kind != CombineKind::kMul) return;
  const Node product = *before;
  const Shape& shape = graph.shape(product.output);
  const std::size_t side = graph.shape(product.inputs[0]) == shape ? 0 : 1;
  const TensorId values = product.inputs[side];
  const TensorId scales = product.inputs[1 - side];
  if (graph.shape(values) != shape || graph.tensors[scales].is_constant() ||
      element_count(graph.shape(scales)) == element_count(shape) ||
      !find_two_levels(std::get<Conv>(graph.nodes[layer].op), Multiplied::kBits))
    return;
  std::ranges::reverse(moves);
  if (const auto input = multiply_after(graph, moves, product.name, values, scales))
    graph.nodes[layer].inputs[0] = *input;
}

}  // namespace

void sink_scales(Graph& graph) {
  const Links links(graph);
  for (std::size_t i = 0, count = graph.nodes.size(); i < count; ++i) {
    if (graph.nodes[i].as<Conv>() != nullptr) sink_scale_to(graph, links, i);
  }
}

}  // namespace dabnn::converter
