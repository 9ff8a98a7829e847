#include <utility>

#include "packing_plan.h"
#include "schedule.h"

namespace dabnn {
namespace {

using Kind = Layer::Kind;

std::vector<Value> float_values(const Graph& graph) {
  std::vector<Value> values;
  values.reserve(graph.tensors.size());
  for (const Tensor& tensor : graph.tensors) {
    const std::size_t channels = channel_count(tensor.shape);
    values.push_back({element_count(tensor.shape) / channels, channels});
  }
  return values;
}

class Fuser {
 public:
  explicit Fuser(const Graph& graph)
      : graph_(graph),
        links_(graph),
        values_(float_values(graph)),
        packing_(graph, links_, values_),
        taken_(graph.nodes.size()),
        layers_at_(graph.nodes.size() + 1) {}

  Schedule run() {
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      if (links_.producer(id) == Links::kNone) add_packers(id, std::nullopt, layers_at_[0]);
    }
    for (std::size_t i = 0; i < graph_.nodes.size(); ++i) {
      if (!taken_[i]) add_layer(i);
    }
    Schedule schedule{.values = std::move(values_)};
    for (std::vector<Layer>& layers : layers_at_) {
      std::move(layers.begin(), layers.end(), std::back_inserter(schedule.layers));
    }
    return schedule;
  }

 private:
  // Tries to run `node`, which reads the layer's result `x`, in the layer's epilogue.
  bool absorb(const Node& node, TensorId x, Layer& layer) const {
    if (graph_.shape(node.output) != graph_.shape(x)) return false;
    if (const auto* unary = node.as<Unary>()) return layer.program.absorb(*unary);
    const auto* binary = node.as<Combine>();
    if (binary == nullptr) return false;
    const bool reversed = node.inputs[0] != x;
    const TensorId other = node.inputs[reversed ? 0 : 1];
    if (const auto constant = per_channel(graph_.tensors[other], layer.program.channels)) {
      return layer.program.absorb(*binary, *constant, reversed);
    }
    if (binary->kind != CombineKind::kAdd || graph_.shape(other) != graph_.shape(x) ||
        !layer.program.absorb_shortcut()) {
      return false;
    }
    layer.shortcut = other;
    return true;
  }

  bool absorb_pool(std::size_t index, TensorId x, Layer& layer) const {
    // A smaller output stays in the L2 cache anyway, and whole bands convolve faster than rows.
    constexpr std::size_t kLeastBytes = 256 * 1024;
    constexpr std::int32_t kMostRows = 4;
    const auto* pool = graph_.nodes[index].as<Pool>();
    if (pool == nullptr || layer.kind != Kind::kConv || layer.pool != nullptr || layer.shortcut ||
        !packing_.packed_inputs(index).empty() || values_[x].bytes() < kLeastBytes ||
        pool->window.y.size > kMostRows || pool->window.y.dilation != 1) {
      return false;
    }
    layer.pool = pool;
    layer.before_pool = std::exchange(layer.program, ChannelProgram(layer.program.channels));
    return true;
  }

  // An epilogue takes whole vectors of channels quickly, and a few odd ones slowly.
  bool starts_chain(const Node& node, Layer& layer) const {
    const std::size_t channels = layer.program.channels;
    if ((channels % 8 != 0 && channels < 64) || channels > kMostChainChannels) return false;
    for (const TensorId x : node.inputs) {
      if (graph_.tensors[x].is_constant() || !absorb(node, x, layer)) continue;
      layer.inputs = {x};
      return true;
    }
    return false;
  }

  Kind choose_kind(std::size_t index, Layer& layer) const {
    const Node& node = graph_.nodes[index];
    const bool reads_packed = !packing_.packed_inputs(index).empty();
    if (reads_packed) layer.inputs = packing_.packed_inputs(index);
    if (const auto* conv = node.as<Conv>()) {
      layer.program = ChannelProgram(*conv);
      if (is_dense(layer.output_shape)) layer.operation = "Dense";
      return Kind::kConv;
    }
    if (node.as<Pool>() != nullptr) return reads_packed ? Kind::kBitPool : Kind::kPool;
    if (node.as<Reshape>() != nullptr) return Kind::kReshape;
    const auto* concat = node.as<Concat>();
    if (concat != nullptr && concat->axis + 1 == std::ssize(layer.output_shape))
      return Kind::kConcat;
    return starts_chain(node, layer) ? Kind::kChain : Kind::kGeneral;
  }

  // A block of a group's channels can write bits only if it starts on a byte.
  static bool can_pack(const Layer& layer) {
    const auto* conv = layer.node->as<Conv>();
    const bool whole_bytes = conv == nullptr || layer.pool != nullptr || conv->groups == 1 ||
                             conv->outputs / conv->groups % 8 == 0;
    return whole_bytes && !layer.program.function;
  }

  void add_layer(std::size_t index) {
    const Node& node = graph_.nodes[index];
    Layer layer{.name = node.name,
                .operation = op_name(node.op),
                .node = &node,
                .output_shape = graph_.shape(node.output),
                .inputs = node.inputs};
    layer.program = ChannelProgram(channel_count(layer.output_shape));
    layer.kind = choose_kind(index, layer);
    layer.input_shape = graph_.shape(layer.kind == Kind::kChain ? layer.inputs[0] : node.inputs[0]);
    const bool has_epilogue = layer.takes_strides() && layer.kind != Kind::kConcat;

    TensorId result = node.output;
    while (has_epilogue && packing_.packings(result).empty()) {
      const std::size_t next = links_.only_reader(result);
      if (next == Links::kNone || taken_[next]) break;
      if (!absorb(graph_.nodes[next], result, layer) && !absorb_pool(next, result, layer)) break;
      taken_[index = next] = true;
      result = graph_.nodes[next].output;
      layer.operation += "+" + op_name(graph_.nodes[next].op);
    }
    layer.output_shape = graph_.shape(result);

    const auto& packings = packing_.packings(result);
    const bool packs = layer.kind == Kind::kBitPool || (has_epilogue && can_pack(layer));
    for (const PackingPlan::Packing& packing : packings) {
      if (!packs || layer.packed || !std::holds_alternative<Thresholds>(packing.how)) continue;
      layer.packed = packing.value;
      layer.thresholds = std::get<Thresholds>(packing.how);
      if (has_epilogue) layer.operation += "+Binarize";
    }
    if (packing_.needs_floats(result) || !layer.packed || packings.size() > 1)
      layer.output = result;

    // It runs where its last node stood: only by then is a shortcut sure to be ready.
    const std::optional<ValueId> done = layer.packed;
    layers_at_[index + 1].push_back(std::move(layer));
    add_packers(result, done, layers_at_[index + 1]);
  }

  void add_packers(TensorId id, std::optional<ValueId> done, std::vector<Layer>& layers) const {
    for (const PackingPlan::Packing& packing : packing_.packings(id)) {
      if (packing.value == done) continue;
      const auto* thresholds = std::get_if<Thresholds>(&packing.how);
      Layer layer{.kind = thresholds != nullptr ? Kind::kChain : Kind::kQuantize,
                  .name = graph_.nodes[links_.readers(id)[0]].name,
                  .operation = thresholds != nullptr ? "Binarize" : "Quantize",
                  .input_shape = graph_.shape(id),
                  .output_shape = graph_.shape(id),
                  .inputs = {id},
                  .program = ChannelProgram(values_[id].width),
                  .packed = packing.value};
      if (thresholds != nullptr) {
        layer.thresholds = *thresholds;
      } else {
        layer.quantizer = std::get<Quantizer>(packing.how);
      }
      layers.push_back(std::move(layer));
    }
  }

  const Graph& graph_;
  Links links_;
  std::vector<Value> values_;
  PackingPlan packing_;
  std::vector<bool> taken_;
  std::vector<std::vector<Layer>> layers_at_;  // those that run after each number of nodes
};

}  // namespace

Schedule fuse(const Graph& graph) { return Fuser(graph).run(); }

}  // namespace dabnn
