#include "memory_plan.h"

#include "arena.h"

namespace dabnn {
namespace {

using Kind = Layer::Kind;

class Planner {
 public:
  Planner(const Graph& graph, Schedule& schedule)
      : graph_(graph), values_(schedule.values), layers_(schedule.layers), homes_(values_.size()) {}

  MemoryPlan run() {
    find_fixed_homes();
    share_reshapes_and_concatenations();
    bind_outputs();
    std::vector<Lifetime> blocks = find_lifetimes();
    overwrite_in_place(blocks);
    plan_.arena_bytes = place_in_arena(blocks);
    for (ValueId id = 0; id < values_.size(); ++id) plan_.views.push_back(view_of(id, blocks));
    return std::move(plan_);
  }

 private:
  struct Home {
    std::optional<ValueId> inside;  // the value whose memory it shares
    bool is_part = false;           // it is some of that value's channels
    bool has_parts = false;
    bool must_be_dense = false;
    std::size_t slot = kArenaSlot;
    std::size_t offset = 0;  // in bytes, within `inside` or the slot
  };

  ValueId root(ValueId id) const {
    while (const auto inside = homes_[id].inside) id = *inside;
    return id;
  }

  bool owns_arena_memory(ValueId id) const {
    return !homes_[id].inside && homes_[id].slot == kArenaSlot;
  }

  void find_fixed_homes() {
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i)
      homes_[graph_.inputs[i].tensor].slot = kFirstPortSlot + i;
    const auto keep_constant = [this](ValueId id) {
      if (id >= graph_.tensors.size() || !graph_.tensors[id].is_constant() ||
          homes_[id].slot == kConstantSlot)
        return;
      const std::vector<float>& constant = graph_.tensors[id].constant;
      homes_[id].slot = kConstantSlot;
      homes_[id].offset = plan_.constants.size() * sizeof(float);
      plan_.constants.insert(plan_.constants.end(), constant.begin(), constant.end());
    };
    for (const Layer& layer : layers_) {
      layer.for_each_value([&](ValueId id) {
        keep_constant(id);
        homes_[id].must_be_dense |= !layer.takes_strides();
      });
    }
    for (const Port& port : graph_.outputs) {
      keep_constant(port.tensor);
      homes_[port.tensor].must_be_dense = true;
    }
  }

  Layer copy(const std::string& name, ValueId from, ValueId to, std::size_t channel) const {
    return {.kind = Kind::kChain,
            .name = name,
            .operation = "Copy",
            .input_shape = graph_.shape(from),
            .output_shape = graph_.shape(from),
            .inputs = {from},
            .program = ChannelProgram(values_[from].width),
            .output = to,
            .output_channel = channel};
  }

  void share_reshapes_and_concatenations() {
    std::vector<Layer> kept;
    for (Layer& layer : layers_) {
      if (layer.kind == Kind::kReshape) {
        homes_[layer.node->output].inside = layer.inputs[0];
      } else if (layer.kind == Kind::kConcat) {
        const ValueId whole = layer.node->output;
        homes_[whole].has_parts = true;
        std::size_t channel = 0;
        for (const ValueId part : layer.inputs) {
          if (owns_arena_memory(part) && !homes_[part].must_be_dense) {
            homes_[part].inside = whole;
            homes_[part].is_part = true;
            homes_[part].offset = channel * sizeof(float);
          } else {
            kept.push_back(copy(layer.name, part, whole, channel));
          }
          channel += values_[part].width;
        }
      } else {
        kept.push_back(std::move(layer));
      }
    }
    layers_ = std::move(kept);
  }

  void bind_outputs() {
    std::size_t slot = kFirstPortSlot + graph_.inputs.size();
    for (const Port& port : graph_.outputs) {
      ValueId home = root(port.tensor);
      if (!owns_arena_memory(home)) {  // an input, a constant, or another output
        home = static_cast<ValueId>(values_.size());
        values_.push_back(values_[port.tensor]);
        homes_.emplace_back();
        layers_.push_back(copy(port.name, port.tensor, home, 0));
      }
      homes_[home].slot = slot++;
    }
  }

  std::vector<Lifetime> find_lifetimes() const {
    std::vector<Lifetime> blocks(values_.size());
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      layers_[i].for_each_value([&](ValueId id) {
        const ValueId owner = root(id);
        if (!owns_arena_memory(owner)) return;
        Lifetime& block = blocks[owner];
        if (block.bytes == 0)
          block = {values_[owner].bytes() + (values_[owner].packed ? kPackedSlack : 0), i};
        block.last = i;
      });
    }
    return blocks;
  }

  // An epilogue reads each value of its shortcut just before it writes that of its output, and a
  // chain does the same with its input. Sharing their memory halves what the cache must hold.
  void overwrite_in_place(std::vector<Lifetime>& blocks) {
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      const bool chain = layer.kind == Kind::kChain;
      if (!layer.output || (!layer.shortcut && !chain)) continue;
      const ValueId output = *layer.output;
      const ValueId source = layer.shortcut.value_or(layer.inputs[0]);
      const ValueId owner = root(source);
      const bool read_elsewhere = layer.shortcut && root(layer.inputs[0]) == owner;
      if (!owns_arena_memory(output) || homes_[output].has_parts || !owns_arena_memory(owner) ||
          values_[owner].bytes() != values_[output].bytes() || blocks[owner].last != i ||
          read_elsewhere) {
        continue;
      }
      homes_[output].inside = owner;
      blocks[owner].last = blocks[output].last;
      blocks[output].bytes = 0;
    }
  }

  View view_of(ValueId id, const std::vector<Lifetime>& blocks) const {
    View view{.stride = values_[id].width};
    bool part = true;
    while (const auto inside = homes_[id].inside) {
      view.offset += homes_[id].offset;
      part = part && homes_[id].is_part;
      if (part) view.stride = values_[*inside].width;
      id = *inside;
    }
    view.slot = homes_[id].slot;
    view.offset += view.slot == kArenaSlot ? blocks[id].offset : homes_[id].offset;
    return view;
  }

  const Graph& graph_;
  std::vector<Value>& values_;
  std::vector<Layer>& layers_;
  std::vector<Home> homes_;
  MemoryPlan plan_;
};

}  // namespace

MemoryPlan plan_memory(const Graph& graph, Schedule& schedule) {
  return Planner(graph, schedule).run();
}

}  // namespace dabnn
