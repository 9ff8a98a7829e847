#include "program.h"

#include "aligned_bytes.h"
#include "errors.h"
#include "memory_plan.h"

namespace dabnn {
namespace {

using Kind = Layer::Kind;

constexpr std::uint64_t kMaxArenaBytes = std::uint64_t{1} << 31;

std::vector<TensorInfo> describe(const Graph& graph, const std::vector<Port>& ports) {
  std::vector<TensorInfo> infos;
  infos.reserve(ports.size());
  for (const Port& port : ports) {
    const Shape& shape = graph.shape(port.tensor);
    infos.push_back({port.name, port.type, shape, element_count(shape)});
  }
  return infos;
}

LayerInfo describe(const Graph& graph, const Layer& layer, const Step& step) {
  LayerInfo info{.name = layer.name,
                 .operation = layer.operation,
                 .kernel = step.kernel(),
                 .output_shape = layer.output_shape};
  if (layer.node == nullptr) return info;
  const std::uint64_t outputs = element_count(graph.shape(layer.node->output));
  const std::size_t channels = channel_count(layer.input_shape);
  info.binary = is_binary(layer.node->op);
  info.note = layer.node->note;
  if (const auto* conv = layer.node->as<Conv>()) {
    info.multiply_adds = outputs * conv->weights_per_filter(channels);
  } else if (layer.node->as<MatMul>() != nullptr) {
    info.multiply_adds = outputs * channels;
  }
  return info;
}

Result<StepPointer> prepare(const Graph& graph, const Layer& layer, const MemoryPlan& memory,
                            const kernels::Registry& registry) {
  const auto view = [&](std::optional<ValueId> id) {
    return id ? std::optional(memory.views[*id]) : std::nullopt;
  };
  std::vector<View> inputs;
  inputs.reserve(layer.inputs.size());
  for (const ValueId id : layer.inputs) inputs.push_back(memory.views[id]);
  Tail::Views ends{view(layer.shortcut), view(layer.output), view(layer.packed)};
  if (ends.output) ends.output->offset += layer.output_channel * sizeof(float);
  const View only_result = ends.bits.value_or(ends.output.value_or(View{}));
  Tail tail(layer.program, layer.thresholds, ends);
  const Shape& shape = layer.input_shape;

  switch (layer.kind) {
    case Kind::kConv: {
      const Conv& conv = *layer.node->as<Conv>();
      if (layer.pool == nullptr)
        return make_conv(conv, shape, inputs, std::move(tail), {}, registry);
      return make_conv(conv, shape, inputs, Tail(layer.before_pool, {}, {}),
                       FusedPool{*layer.pool, std::move(tail)}, registry);
    }
    case Kind::kPool:
      return make_pool(*layer.node->as<Pool>(), shape, inputs[0], std::move(tail), registry);
    case Kind::kBitPool:
      return make_bit_pool(*layer.node->as<Pool>(), shape, inputs[0], only_result,
                           layer.thresholds.inverted);
    case Kind::kChain:
      return make_chain(shape, inputs[0], std::move(tail), registry);
    case Kind::kQuantize:
      return make_quantize(layer.quantizer, shape, inputs[0], only_result, registry);
    default:
      return make_general(layer.node->op, graph.input_shapes(*layer.node), inputs,
                          layer.output_shape, only_result, registry);
  }
}

}  // namespace

Result<Program> compile(const Graph& graph, const kernels::Registry& registry) {
  Schedule schedule = fuse(graph);
  MemoryPlan memory = plan_memory(graph, schedule);
  if (memory.arena_bytes > kMaxArenaBytes) {
    return Status(StatusCode::kResourceExhausted,
                  text("the model needs an arena of ", memory.arena_bytes,
                       " bytes, over the limit of ", kMaxArenaBytes));
  }
  Program program{.inputs = describe(graph, graph.inputs),
                  .outputs = describe(graph, graph.outputs),
                  .constants = std::move(memory.constants),
                  .arena_bytes = static_cast<std::size_t>(memory.arena_bytes)};
  for (const Layer& layer : schedule.layers) {
    auto step = prepare(graph, layer, memory, registry);
    if (!step.ok()) return within(text("layer ", in_quotes(layer.name)), step.status());
    program.layers.push_back(describe(graph, layer, *step.value()));
    program.scratch_bytes =
        std::max(program.scratch_bytes, round_up(step.value()->scratch_bytes(), kCacheLine));
    program.steps.push_back(std::move(step).value());
  }
  return program;
}

}  // namespace dabnn
