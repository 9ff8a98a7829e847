#include "program.h"

#include "aligned_bytes.h"
#include "footprint.h"
#include "memory_budget.h"
#include "memory_plan.h"
#include "tensor_names.h"

namespace dabnn {
namespace {

using Kind = Layer::Kind;

Status check_session_bytes(std::uint64_t bytes, const Limits& limits) {
  return check_limit("a session's memory of ", bytes,
                     std::min(limits.arena_bytes, Limits().arena_bytes), "arena_bytes");
}

std::uint64_t port_bytes(const Graph& graph) {
  std::uint64_t elements = 0;
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const Port& port : *ports) elements += element_count(graph.shape(port.tensor));
  }
  return elements * sizeof(float);
}

std::vector<TensorInfo> describe(const Graph& graph, const std::vector<Port>& ports) {
  std::vector<TensorInfo> infos;
  infos.reserve(ports.size());
  for (const Port& port : ports) {
    const Shape& shape = graph.shape(port.tensor);
    infos.push_back({port.name, port.type, shape, element_count(shape)});
  }
  return infos;
}

LayerInfo describe(const Graph& graph, const Layer& layer, const Step& step,
                   const std::vector<const std::string*>& names) {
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
    if (conv->calibrated && conv->quantizer) {
      const auto [scale, zero_point] = *conv->quantizer;
      info.calibrated_range = {scale * static_cast<float>(-128 - zero_point),
                               scale * static_cast<float>(127 - zero_point)};
    }
  } else if (layer.node->as<MatMul>() != nullptr) {
    info.multiply_adds = outputs * channels;
  }
  for (const TensorId id : layer.node->inputs) {
    if (info.multiply_adds > 0 && names[id] != nullptr) info.inputs.push_back(*names[id]);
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

Result<Program> compile(const Graph& graph, const kernels::Registry& registry,
                        const Limits& limits) {
  DABNN_RETURN_IF_ERROR(check_footprint(graph, registry, limits));
  Schedule schedule = fuse(graph);
  MemoryPlan memory = plan_memory(graph, schedule);
  const std::uint64_t session_bytes = memory.arena_bytes + port_bytes(graph);
  DABNN_RETURN_IF_ERROR(check_session_bytes(session_bytes, limits));
  const auto names = nearest_names(graph);
  Program program{.inputs = describe(graph, graph.inputs),
                  .outputs = describe(graph, graph.outputs),
                  .constants = std::move(memory.constants),
                  .arena_bytes = static_cast<std::size_t>(memory.arena_bytes)};
  for (const Layer& layer : schedule.layers) {
    auto step = prepare(graph, layer, memory, registry);
    if (!step.ok()) return within(text("layer ", in_quotes(layer.name)), step.status());
    const std::uint64_t scratch = step.value()->scratch_bytes();
    DABNN_RETURN_IF_ERROR(check_session_bytes(session_bytes + scratch, limits));
    program.layers.push_back(describe(graph, layer, *step.value(), names));
    program.scratch_bytes =
        std::max(program.scratch_bytes, round_up<std::size_t>(scratch, kCacheLine));
    program.steps.push_back(std::move(step).value());
  }
  return program;
}

}  // namespace dabnn
