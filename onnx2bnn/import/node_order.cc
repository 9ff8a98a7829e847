#include "import/node_order.h"

#include <set>

#include "dependency_order.h"
#include "refusal.h"

namespace dabnn::converter {

std::vector<const OnnxNode*> order_nodes(const OnnxGraph& model,
                                         const std::vector<std::string>& outputs) {
  std::set<std::string> given;
  for (const OnnxInput& input : model.inputs) {
    require(given.insert(input.name).second, "two inputs are named ", in_quotes(input.name));
  }
  for (const auto& [name, unused] : model.initializers) given.insert(name);
  std::map<std::string, std::size_t> producers;
  for (std::size_t i = 0; i < model.nodes.size(); ++i) {
    for (const std::string& name : model.nodes[i].outputs) {
      const bool is_new =
          name.empty() || (!given.contains(name) && producers.emplace(name, i).second);
      require(is_new, "tensor ", in_quotes(name), " is defined twice");
    }
  }
  const auto producers_of = [&](const std::vector<std::string>& names) {
    std::vector<std::size_t> found;
    for (const std::string& name : names) {
      if (const auto producer = producers.find(name); producer != producers.end())
        found.push_back(producer->second);
    }
    return found;
  };
  const auto exists = [&](const std::string& name) {
    return given.contains(name) || producers.contains(name);
  };
  for (const std::string& name : outputs)
    require(exists(name), "the model has no tensor ", in_quotes(name), " to output");

  std::vector<std::vector<std::size_t>> needs;
  needs.reserve(model.nodes.size());
  for (const OnnxNode& node : model.nodes) needs.push_back(producers_of(node.inputs));
  const auto on_cycle = [&](std::size_t i) {
    refuse("node ", in_quotes(model.nodes[i].name), " is on a cycle");
  };
  std::vector<const OnnxNode*> nodes;
  for (const std::size_t i : dependency_order(needs, producers_of(outputs), on_cycle)) {
    const OnnxNode& node = model.nodes[i];
    for (const std::string& name : node.inputs) {
      require(name.empty() || exists(name), "node ", in_quotes(node.name), " reads tensor ",
              in_quotes(name), ", which nothing computes");
    }
    nodes.push_back(&node);
  }
  return nodes;
}

}  // namespace dabnn::converter
