#include "dependency_order.h"
#include "passes/passes.h"

namespace dabnn::converter {

void tidy(Graph& graph) {
  const Links links(graph);
  const auto add_producer = [&](TensorId id, std::vector<std::size_t>& list) {
    if (links.producer(id) != Links::kNone) list.push_back(links.producer(id));
  };
  std::vector<std::vector<std::size_t>> needs(graph.nodes.size());
  for (std::size_t i = 0; i < needs.size(); ++i) {
    for (const TensorId id : graph.nodes[i].inputs) add_producer(id, needs[i]);
  }
  std::vector<std::size_t> roots;
  for (const Port& port : graph.outputs) add_producer(port.tensor, roots);
  std::vector<Node> kept;
  for (const std::size_t i : dependency_order(needs, roots, [](std::size_t) {}))
    kept.push_back(std::move(graph.nodes[i]));
  graph.nodes = std::move(kept);
}

void drop_unused_tensors(Graph& graph) {
  std::vector<Tensor> kept;
  std::map<TensorId, TensorId> numbers;
  const auto keep = [&](TensorId& id) {
    if (numbers.emplace(id, kept.size()).second) kept.push_back(std::move(graph.tensors[id]));
    id = numbers[id];
  };
  for (Port& port : graph.inputs) keep(port.tensor);
  for (Node& node : graph.nodes) {
    for (TensorId& id : node.inputs) keep(id);
    keep(node.output);
  }
  for (Port& port : graph.outputs) keep(port.tensor);
  std::erase_if(graph.names, [&](const TensorName& n) { return !numbers.contains(n.tensor); });
  for (TensorName& named : graph.names) keep(named.tensor);
  graph.tensors = std::move(kept);
}

}  // namespace dabnn::converter
