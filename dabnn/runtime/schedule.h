// A graph after fusion: layers in the order that they run, and the values between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "channel_program.h"
#include "graph.h"

namespace dabnn {

// The graph's tensors keep their numbers, and packed forms of them follow.
using ValueId = TensorId;

// An epilogue has lists as long as the last axis, which in a flattened tensor can be all of it.
constexpr std::size_t kMostChainChannels = 1 << 16;

struct Value {
  std::size_t pixels = 0;
  std::size_t width = 0;  // of a pixel: floats, or bytes if packed
  bool packed = false;

  std::size_t bytes() const { return pixels * width * (packed ? 1 : sizeof(float)); }
};

struct Layer {
  enum class Kind : std::uint8_t {
    kConv,
    kPool,
    kBitPool,
    kChain,
    kQuantize,
    kGeneral,
    // The memory planner makes these two vanish, or turns them into copies.
    kReshape,
    kConcat,
  };

  Kind kind = Kind::kGeneral;
  std::string name;
  std::string operation;
  const Node* node = nullptr;  // the first of those that were fused, unless it only packs or copies
  Shape input_shape;
  Shape output_shape;
  std::vector<ValueId> inputs;

  // A convolution may have a pooling fused in. `before_pool` then comes between the two.
  const Pool* pool = nullptr;
  ChannelProgram before_pool;

  ChannelProgram program;
  std::optional<ValueId> shortcut;
  std::optional<ValueId> output;
  std::size_t output_channel = 0;  // where in `output` a copy goes
  std::optional<ValueId> packed;
  Thresholds thresholds;
  Quantizer quantizer;

  // Whether the floats that it reads and writes may be some of a wider tensor's channels.
  bool takes_strides() const {
    return kind == Kind::kConv || kind == Kind::kPool || kind == Kind::kChain ||
           kind == Kind::kConcat;
  }
  // Calls `visit(value)` for all that it reads or writes.
  template <class Visit>
  void for_each_value(Visit visit) const {
    for (const ValueId id : inputs) visit(id);
    for (const auto& id : {shortcut, output, packed}) {
      if (id) visit(*id);
    }
  }
};

struct Schedule {
  std::vector<Value> values;
  std::vector<Layer> layers;
};

// Folds element-wise operators, shortcuts, pooling and packing into the layers before them.
// The layers point into `graph`.
Schedule fuse(const Graph& graph);

}  // namespace dabnn
