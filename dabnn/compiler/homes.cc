#include "homes.h"

#include "operator_registry.h"

namespace dabnn {
namespace {

class HomeFinder {
 public:
  HomeFinder(Network& network, const kernels::Registry& registry)
      : network_(network),
        graph_(network.graph),
        homes_(network.homes),
        registry_(registry),
        must_be_dense_(network.values.size()) {}

  void run() {
    homes_.of.resize(network_.values.size());
    find_fixed_homes();
    for (Layer& layer : std::exchange(network_.layers, {})) {
      const Placement placement = layer.op->placement();
      if (placement == Placement::kSameMemory) {
        homes_.of[layer.outputs[0]].inside = layer.inputs[0];
      } else if (placement == Placement::kSideBySide) {
        join(layer);
      } else {
        network_.layers.push_back(std::move(layer));
      }
    }
    bind_outputs();
  }

 private:
  void keep_if_constant(ValueId id) {
    if (id >= graph_.tensors.size() || !graph_.tensors[id].is_constant()) return;
    const std::vector<float> constant = std::exchange(graph_.tensors[id].constant, {});
    homes_.of[id] = {.slot = kConstantSlot, .offset = network_.constants.size() * sizeof(float)};
    network_.constants.insert(network_.constants.end(), constant.begin(), constant.end());
  }

  void find_fixed_homes() {
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i) {
      homes_.of[graph_.inputs[i].tensor].slot = kFirstPortSlot + i;
    }
    for (const Layer& layer : network_.layers) {
      const Placement placement = layer.op->placement();
      const bool dense = placement == Placement::kDense || placement == Placement::kSameMemory;
      layer.for_each_value([&](ValueId id) {
        keep_if_constant(id);
        if (dense) must_be_dense_[id] = true;
      });
    }
    for (const Port& port : graph_.outputs) {
      keep_if_constant(port.tensor);
      must_be_dense_[port.tensor] = true;
    }
    // The other constants have gone into epilogues.
    for (Tensor& tensor : graph_.tensors) tensor.constant = std::vector<float>();
  }

  // Adds a layer that copies a tensor's floats, and returns the copy.
  ValueId add_copy(const std::string& name, TensorId from) {
    const auto copy = static_cast<ValueId>(network_.values.size());
    network_.values.push_back({from});
    homes_.of.emplace_back();
    network_.layers.push_back({.info = {name, "Copy"},
                               .op = make_chain(1, registry_),
                               .inputs = {from},
                               .outputs = {copy}});
    return copy;
  }

  void join(const Layer& layer) {
    const ValueId whole = layer.outputs[0];
    homes_.of[whole].has_parts = true;
    std::vector<ValueId>& parts = homes_.joins.emplace_back();
    for (ValueId part : layer.inputs) {
      if (!homes_.owns_arena_memory(part) || must_be_dense_[part]) {
        part = add_copy(layer.info.name, part);
      }
      homes_.of[part].inside = whole;
      homes_.of[part].is_part = true;
      parts.push_back(part);
    }
  }

  void bind_outputs() {
    std::size_t slot = kFirstPortSlot + graph_.inputs.size();
    for (const Port& port : graph_.outputs) {
      ValueId owner = homes_.root(port.tensor);
      // It may be an input, a constant, or another output.
      if (!homes_.owns_arena_memory(owner)) owner = add_copy(port.name, port.tensor);
      homes_.of[owner].slot = slot++;
    }
  }

  Network& network_;
  Graph& graph_;
  Homes& homes_;
  const kernels::Registry& registry_;
  std::vector<bool> must_be_dense_;
};

}  // namespace

void find_homes(Network& network, const kernels::Registry& registry) {
  HomeFinder(network, registry).run();
}

}  // namespace dabnn
