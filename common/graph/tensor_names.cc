#include "tensor_names.h"

#include <algorithm>
#include <ranges>

#include "errors.h"

namespace dabnn {
namespace {

Result<TensorId> in_onnx_layout(Graph& graph, const TensorName& named) {
  TensorId id = named.tensor;
  const bool moves = !keeps_element_order(named.shape, named.order);
  const Shape shape = moves ? permuted(named.shape, named.order) : named.shape;
  if (graph.shape(id) != shape) {
    DABNN_ASSIGN_OR_RETURN(id, graph.add_node(named.name, Reshape{shape}, {id}));
  }
  if (!moves) return id;
  return graph.add_node(named.name, Transpose{inverse_order(named.order)}, {id});
}

}  // namespace

Status add_outputs(Graph& graph, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::ranges::count(graph.outputs, name, &Port::name) > 0) continue;
    const auto input = std::ranges::find(graph.inputs, name, &Port::name);
    const auto named = std::ranges::find(graph.names, name, &TensorName::name);
    if (input != graph.inputs.end()) {
      graph.outputs.push_back({name, input->tensor});
    } else if (named != graph.names.end()) {
      DABNN_ASSIGN_OR_RETURN(const TensorId id, in_onnx_layout(graph, *named));
      graph.outputs.push_back({name, id});
    } else {
      return invalid_argument("the model has no tensor ", in_quotes(name),
                              "; if it was folded away, keep it with onnx2bnn --output");
    }
  }
  return {};
}

std::vector<const std::string*> nearest_names(const Graph& graph) {
  std::vector<const std::string*> names(graph.tensors.size());
  for (const Port& port : graph.inputs) names[port.tensor] = &port.name;
  for (const TensorName& named : graph.names) {
    if (names[named.tensor] == nullptr) names[named.tensor] = &named.name;
  }
  for (const Node& node : graph.nodes) {
    const bool moves = node.as<Reshape>() != nullptr || node.as<Transpose>() != nullptr;
    if (moves && names[node.inputs[0]] != nullptr) names[node.output] = names[node.inputs[0]];
  }
  return names;
}

}  // namespace dabnn
