#include "row_fusion.h"

#include <span>

#include "row_group.h"

namespace dabnn {
namespace {

template <class Visit>
void for_each_read(const Layer& layer, Visit visit) {
  for (const ValueId id : layer.inputs) visit(id);
  if (layer.shortcut) visit(*layer.shortcut);
}

class RowFuser {
 public:
  explicit RowFuser(Network& network)
      : network_(network),
        layers_(std::exchange(network.layers, {})),
        last_read_(network.values.size()) {
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      for_each_read(layers_[i], [&](ValueId id) { last_read_[id] = i; });
    }
    for (const Port& port : network.graph.outputs) last_read_[port.tensor] = SIZE_MAX;
  }

  void run() {
    for (Range run{0, 0}; run.end < layers_.size();) {
      run = {run.end, run.end + 1};
      while (run.end < layers_.size() && run.size() < kMostMembers &&
             can_join(layers_[run.begin], layers_[run.end])) {
        ++run.end;
      }
      if (is_worth_joining(run)) {
        network_.layers.push_back(join(run));
      } else {
        for (Layer& layer : members(run)) network_.layers.push_back(std::move(layer));
      }
    }
  }

 private:
  static constexpr std::size_t kMostMembers = 64;

  std::span<Layer> members(Range run) { return std::span(layers_).subspan(run.begin, run.size()); }
  const Shape& shape_of(ValueId id) const {
    return network_.graph.shape(network_.values[id].tensor);
  }
  bool is_temporary(ValueId result, Range run) const {
    return last_read_[result] < run.end && network_.values[result].coding.encoding.is_float();
  }

  bool can_join(const Layer& first, const Layer& next) const {
    if (!first.op->works_by_rows() || !next.op->works_by_rows()) return false;
    const Shape& a = shape_of(first.outputs[0]);
    const Shape& b = shape_of(next.outputs[0]);
    return a.size() >= 2 && a.size() == b.size() && std::equal(a.begin(), a.end() - 1, b.begin());
  }

  // It must save storing a tensor that is larger than the L1 cache, and have a result.
  bool is_worth_joining(Range run) {
    constexpr std::size_t kLeastFloats = 8192;
    bool saves = false;
    bool has_result = false;
    for (const Layer& layer : members(run)) {
      for (const ValueId id : layer.outputs) {
        saves |= is_temporary(id, run) && element_count(shape_of(id)) >= kLeastFloats;
        has_result |= !is_temporary(id, run);
      }
    }
    return run.size() > 1 && saves && has_result;
  }

  // Gives each temporary a buffer that no other needs while it is written and read.
  std::vector<RowTemporary> place_temporaries(Range run, std::vector<ValueId>& ids) const {
    std::vector<RowTemporary> temporaries;
    std::vector<std::size_t> busy_until;
    for (std::size_t i = run.begin; i < run.end; ++i) {
      for (const ValueId id : layers_[i].outputs) {
        if (!is_temporary(id, run)) continue;
        const auto free =
            std::ranges::find_if(busy_until, [i](std::size_t last) { return last < i; });
        const std::size_t buffer = free - busy_until.begin();
        busy_until.resize(std::max(busy_until.size(), buffer + 1));
        busy_until[buffer] = std::max(last_read_[id], i);
        temporaries.push_back({channel_count(shape_of(id)) == 1, buffer});
        ids.push_back(id);
      }
    }
    return temporaries;
  }

  Layer join(Range run) {
    Layer group{{layers_[run.begin].info.name}};
    std::vector<ValueId> known;
    for (const Layer& layer : members(run)) {
      group.info.operation += (known.empty() ? "" : "+") + layer.info.operation;
      for_each_read(layer, [&](ValueId id) {
        if (std::ranges::count(known, id) > 0) return;
        known.push_back(id);
        group.inputs.push_back(id);
      });
      known.insert(known.end(), layer.outputs.begin(), layer.outputs.end());
      // The last member's result comes first, as the one that describes the group.
      std::ranges::copy_if(layer.outputs, std::inserter(group.outputs, group.outputs.begin()),
                           [&](ValueId id) { return !is_temporary(id, run); });
    }
    std::vector<ValueId> operands = group.inputs;
    operands.insert(operands.end(), group.outputs.begin(), group.outputs.end());
    std::vector<RowTemporary> temporaries = place_temporaries(run, operands);
    const auto number_of = [&](ValueId id) -> std::size_t {
      return std::ranges::find(operands, id) - operands.begin();
    };
    std::vector<RowMember> joined;
    for (Layer& layer : members(run)) {
      RowMember& member = joined.emplace_back(RowMember{std::move(layer.op)});
      for (const ValueId id : layer.inputs) member.inputs.push_back(number_of(id));
      if (layer.shortcut) member.shortcut = number_of(*layer.shortcut);
      for (const ValueId id : layer.outputs) member.outputs.push_back(number_of(id));
    }
    group.op = make_row_group(std::move(joined), std::move(temporaries));
    return group;
  }

  Network& network_;
  std::vector<Layer> layers_;
  std::vector<std::size_t> last_read_;  // by value: the index of a layer
};

}  // namespace

void fuse_rows(Network& network) { RowFuser(network).run(); }

}  // namespace dabnn
