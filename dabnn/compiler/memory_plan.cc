#include "memory_plan.h"

#include "arena.h"

namespace dabnn {
namespace {

class MemoryPlanner {
 public:
  MemoryPlanner(const Network& network, const std::vector<Shape>& shapes)
      : layers_(network.layers), homes_(network.homes), blocks_(network.values.size()) {
    alone_.reserve(network.values.size());
    for (const Value& value : network.values) {
      const Shape& shape = shapes[value.tensor];
      const std::size_t channels = channel_count(shape);
      const std::size_t pixel_bytes = bytes_of(value.coding.encoding.element, channels);
      alone_.push_back({.encoding = value.coding.encoding,
                        .pixel_stride = pixel_bytes,
                        .plane_stride = element_count(shape) / channels * pixel_bytes});
    }
  }

  MemoryPlan run() {
    for (const std::vector<ValueId>& parts : homes_.joins) {
      std::size_t offset = 0;
      for (const ValueId part : parts) {
        homes_.of[part].offset = offset;
        offset += alone_[part].pixel_stride;
      }
    }
    find_lifetimes();
    for (std::size_t i = 0; i < layers_.size(); ++i) overwrite_in_place(i);
    MemoryPlan plan{.arena_bytes = place_in_arena(blocks_)};
    for (ValueId id = 0; id < alone_.size(); ++id) plan.views.push_back(view_of(id));
    return plan;
  }

 private:
  std::uint64_t block_bytes(ValueId id) const {
    const View& view = alone_[id];
    return std::uint64_t{view.encoding.planes} * view.plane_stride +
           (view.encoding.is_float() ? 0 : kWordSlack);
  }

  void find_lifetimes() {
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      layers_[i].for_each_value([&](ValueId id) {
        const ValueId owner = homes_.root(id);
        if (!homes_.owns_arena_memory(owner)) return;
        Lifetime& block = blocks_[owner];
        if (block.bytes == 0) block = {block_bytes(owner), i};
        block.last = i;
      });
    }
  }

  // An epilogue reads each value of its shortcut just before it writes that of its output, and a
  // chain does the same with its input. Sharing their memory halves what the cache must hold.
  void overwrite_in_place(std::size_t index) {
    const Layer& layer = layers_[index];
    if (!layer.shortcut && layer.op->placement() != Placement::kInPlace) return;
    const ValueId output = layer.outputs[0];
    const ValueId owner = homes_.root(layer.shortcut.value_or(layer.inputs[0]));
    const auto lies_in_owner = [&](ValueId id) { return homes_.root(id) == owner; };
    if (!alone_[output].encoding.is_float() || !homes_.owns_arena_memory(output) ||
        homes_.of[output].has_parts || !homes_.owns_arena_memory(owner) ||
        block_bytes(owner) != block_bytes(output) || blocks_[owner].last != index ||
        (layer.shortcut && std::ranges::any_of(layer.inputs, lies_in_owner))) {
      return;
    }
    homes_.of[output].inside = owner;
    blocks_[owner].last = blocks_[output].last;
    blocks_[output].bytes = 0;
  }

  View view_of(ValueId id) const {
    View view = alone_[id];
    bool part = true;
    while (const auto inside = homes_.of[id].inside) {
      view.offset += homes_.of[id].offset;
      part = part && homes_.of[id].is_part;
      if (part) view.pixel_stride = alone_[*inside].pixel_stride;
      id = *inside;
    }
    view.slot = homes_.of[id].slot;
    view.offset += view.slot == kArenaSlot ? blocks_[id].offset : homes_.of[id].offset;
    return view;
  }

  const std::vector<Layer>& layers_;
  Homes homes_;
  std::vector<View> alone_;  // each value as it would lie in memory of its own
  std::vector<Lifetime> blocks_;
};

}  // namespace

MemoryPlan plan_memory(const Network& network, const std::vector<Shape>& shapes) {
  return MemoryPlanner(network, shapes).run();
}

}  // namespace dabnn
