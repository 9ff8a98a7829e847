#include "row_group.h"

#include "aligned_bytes.h"

namespace dabnn {
namespace {

// A block is `length` positions of one axis, with all of the axes after it.
struct RowBlocks {
  explicit RowBlocks(const LayerTensors& tensors) : shape(tensors.outputs[0].shape) {
    constexpr std::size_t kBlockFloats = 3072;  // two or three such buffers are in use at a time
    for (const auto* operands : {&tensors.inputs, &tensors.outputs}) {
      for (const PlacedTensor& operand : *operands) {
        shape.back() = std::max<std::int64_t>(shape.back(), channel_count(operand.shape));
      }
    }
    while (axis + 2 < shape.size() && inner_count(shape, axis) > kBlockFloats) ++axis;
    const std::size_t size = shape[axis];
    const std::size_t most = std::max<std::size_t>(kBlockFloats / inner_count(shape, axis), 1);
    length = divide_up(size, divide_up(size, most));
    per_axis = divide_up(size, length);
    last_length = size - (per_axis - 1) * length;
  }

  // What a block of that length holds of an operand, which may broadcast.
  Shape block_of(const Shape& operand, std::size_t block_length) const {
    Shape block = with_rank(operand, shape.size());
    std::fill_n(block.begin(), axis, 1);
    if (block[axis] > 1) block[axis] = static_cast<std::int64_t>(block_length);
    return block;
  }
  std::size_t buffer_bytes() const {
    return round_up(length * inner_count(shape, axis) * sizeof(float), kCacheLine);
  }

  Shape shape;  // with the most channels that any operand has
  std::size_t axis = 0;
  std::size_t length = 1;
  std::size_t last_length = 1;
  std::size_t per_axis = 1;
};

// Runs a member's tasks on the thread that has the block.
class OwnThread final : public Workers {
 public:
  explicit OwnThread(std::uint8_t* scratch) : scratch_(scratch) {}

  std::size_t threads() const override { return 1; }
  void run(std::size_t tasks, Function function, const void* closure) override {
    for (std::size_t task = 0; task < tasks; ++task) function(closure, task, scratch_);
  }

 private:
  std::uint8_t* scratch_;
};

// The members' steps see each input and output in a slot of its own, which points at the block, and
// the temporaries in one more. Scratch memory holds those slots, the buffers, and the members' own.
class RowGroupStep final : public Step {
 public:
  using Steps = std::vector<StepPointer>;

  RowGroupStep(const LayerTensors& tensors, std::size_t buffers, Steps whole, Steps last)
      : blocks_(tensors), whole_(std::move(whole)), last_(std::move(last)) {
    for (const auto* operands : {&tensors.inputs, &tensors.outputs}) {
      for (const PlacedTensor& operand : *operands) {
        const Shape shape = with_rank(operand.shape, blocks_.shape.size());
        Walk& walk = walks_.emplace_back(Walk{operand.view});
        for (std::size_t i = 0; i <= blocks_.axis; ++i) {
          const std::size_t pixels = shape[i] > 1 ? inner_count(shape, i) / shape.back() : 0;
          walk.strides[i] = pixels * operand.view.pixel_stride;
        }
      }
    }
    buffers_at_ = round_up((walks_.size() + 1) * sizeof(std::uint8_t*), kCacheLine);
    members_at_ = buffers_at_ + std::uint64_t{buffers} * blocks_.buffer_bytes();
  }

  Status run(const Context& context) const override {
    const std::size_t count = outer_count(blocks_.shape, blocks_.axis) * blocks_.per_axis;
    const std::uint64_t work = std::uint64_t{element_count(blocks_.shape)} * whole_.size() / 2;
    context.parallel_ranges(count, work, [&](Range part, std::uint8_t* scratch) {
      auto** slots = reinterpret_cast<std::uint8_t**>(scratch);
      slots[walks_.size()] = scratch + buffers_at_;
      OwnThread thread(scratch + members_at_);
      const Context in_block(slots, thread);
      for (std::size_t block = part.begin; block < part.end; ++block) {
        point_at(block, context, slots);
        const bool is_short = !last_.empty() && (block + 1) % blocks_.per_axis == 0;
        // A layer that works by rows never fails.
        for (const StepPointer& step : is_short ? last_ : whole_)
          static_cast<void>(step->run(in_block));
      }
    });
    return {};
  }

  // That of the first member that has a kernel's name, which ends in the instruction set.
  std::string kernel() const override {
    for (const StepPointer& step : whole_) {
      const std::string name = step->kernel();
      if (name != "general") return "rows" + name.substr(name.find('_'));
    }
    return "general";
  }

  std::uint64_t scratch_bytes() const override {
    std::uint64_t most = 0;
    for (const Steps* steps : {&whole_, &last_}) {
      for (const StepPointer& step : *steps) most = std::max(most, step->scratch_bytes());
    }
    return members_at_ + most;
  }

 private:
  struct Walk {
    View view;
    std::array<std::size_t, kMaxRank> strides{};  // in bytes
  };

  void point_at(std::size_t block, const Context& context, std::uint8_t** slots) const {
    std::array<std::size_t, kMaxRank> index{};
    index[blocks_.axis] = block % blocks_.per_axis * blocks_.length;
    block /= blocks_.per_axis;
    for (std::size_t i = blocks_.axis; block > 0;) {
      const std::size_t size = blocks_.shape[--i];
      index[i] = block % size;
      block /= size;
    }
    for (const Walk& walk : walks_) {
      std::uint8_t* at = context.data<std::uint8_t>(walk.view);
      for (std::size_t i = 0; i <= blocks_.axis; ++i) at += index[i] * walk.strides[i];
      *slots++ = at;
    }
  }

  RowBlocks blocks_;
  Steps whole_;
  Steps last_;  // empty if an axis's last block is whole too
  std::vector<Walk> walks_;
  std::size_t buffers_at_ = 0;
  std::uint64_t members_at_ = 0;
};

class RowGroup final : public Operator {
 public:
  RowGroup(std::vector<RowMember> members, std::vector<RowTemporary> temporaries)
      : members_(std::move(members)), temporaries_(std::move(temporaries)) {}

  Placement placement() const override {
    const auto is_dense = [](const RowMember& m) { return m.op->placement() == Placement::kDense; };
    return std::ranges::any_of(members_, is_dense) ? Placement::kDense : Placement::kStrided;
  }

  // Its members have declared theirs.
  std::uint64_t packed_bytes() const override { return 0; }
  void pack() override {
    for (RowMember& member : members_) member.op->pack();
  }

  std::uint64_t table_bytes(const LayerTensors& tensors) const override {
    const std::vector<LayerTensors> placed = place_members(tensors, RowBlocks(tensors).length);
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < members_.size(); ++i)
      bytes += members_[i].op->table_bytes(placed[i]);
    return 2 * bytes;
  }

  Result<StepPointer> plan(const LayerTensors& tensors) const override {
    const RowBlocks blocks(tensors);
    DABNN_ASSIGN_OR_RETURN(RowGroupStep::Steps whole, plan_members(tensors, blocks.length));
    RowGroupStep::Steps last;
    if (blocks.last_length != blocks.length) {
      DABNN_ASSIGN_OR_RETURN(last, plan_members(tensors, blocks.last_length));
    }
    std::size_t buffers = 0;
    for (const RowTemporary& each : temporaries_) buffers = std::max(buffers, each.buffer + 1);
    return StepPointer(
        std::make_unique<RowGroupStep>(tensors, buffers, std::move(whole), std::move(last)));
  }

 private:
  // Each member's operands, for a block of that length.
  std::vector<LayerTensors> place_members(const LayerTensors& tensors, std::size_t length) const {
    const RowBlocks blocks(tensors);
    std::vector<PlacedTensor> operands = tensors.inputs;
    operands.insert(operands.end(), tensors.outputs.begin(), tensors.outputs.end());
    const std::size_t outside = operands.size();
    for (std::size_t i = 0; i < outside; ++i) {
      operands[i].shape = blocks.block_of(operands[i].shape, length);
      operands[i].view.slot = i;
      operands[i].view.offset = 0;
    }
    operands.resize(outside + temporaries_.size());
    std::vector<LayerTensors> placed;
    for (const RowMember& member : members_) {
      LayerTensors& own = placed.emplace_back();
      std::int64_t channels = 1;
      for (const std::size_t i : member.inputs) {
        own.inputs.push_back(operands[i]);
        channels = std::max(channels, operands[i].shape.back());
      }
      if (member.shortcut) own.shortcut = operands[*member.shortcut].view;
      for (const std::size_t i : member.outputs) {
        if (i >= outside) {
          const RowTemporary& temporary = temporaries_[i - outside];
          Shape shape = blocks.block_of(blocks.shape, length);
          shape.back() = temporary.is_column ? 1 : channels;
          const View view{.slot = outside,
                          .offset = temporary.buffer * blocks.buffer_bytes(),
                          .pixel_stride = channel_count(shape) * sizeof(float)};
          operands[i] = {std::move(shape), view, &floats_};
        }
        own.outputs.push_back(operands[i]);
      }
    }
    return placed;
  }

  Result<RowGroupStep::Steps> plan_members(const LayerTensors& tensors, std::size_t length) const {
    const std::vector<LayerTensors> placed = place_members(tensors, length);
    RowGroupStep::Steps steps(members_.size());
    for (std::size_t i = 0; i < members_.size(); ++i) {
      DABNN_ASSIGN_OR_RETURN(steps[i], members_[i].op->plan(placed[i]));
    }
    return steps;
  }

  std::vector<RowMember> members_;
  std::vector<RowTemporary> temporaries_;
  Coding floats_;
};

}  // namespace

OperatorPointer make_row_group(std::vector<RowMember> members,
                               std::vector<RowTemporary> temporaries) {
  return std::make_unique<RowGroup>(std::move(members), std::move(temporaries));
}

}  // namespace dabnn
