#include "convert.h"

#include <glog/logging.h>

#include <algorithm>

#include "advice.h"
#include "dabnn/model.h"
#include "format.h"
#include "import/importer.h"
#include "passes/passes.h"
#include "refusal.h"

namespace dabnn::converter {
namespace {

// Returns the input's shape, with -1 for a dynamic batch.
Shape resolve_shape(const OnnxInput& input, const Options& options) {
  const std::string advice = text("; give it with --input-shape ", input.name, "=N,...");
  for (const std::string& name : {input.name, std::string()}) {
    if (!options.input_shapes.contains(name)) continue;
    const Shape& given = options.input_shapes.at(name);
    const auto agrees = [](std::int64_t declared, std::int64_t size) {
      return declared < 0 || declared == size;
    };
    require(!input.shape || std::ranges::equal(*input.shape, given, agrees), "--input-shape gives ",
            given, ", but input ", in_quotes(input.name), " has shape ",
            input.shape.value_or(Shape{}), ", where only -1 is free");
    return given;
  }
  if (!input.shape) refuse("input ", in_quotes(input.name), " has no shape", advice);
  for (std::size_t axis = 1; axis < input.shape->size(); ++axis) {
    require((*input.shape)[axis] > 0, "input ", in_quotes(input.name), " has the dynamic shape ",
            *input.shape, advice);
  }
  return *input.shape;
}

std::vector<Shape> resolve_shapes(const OnnxModel& model, const Options& options,
                                  std::int64_t batch) {
  for (const auto& [name, unused] : options.input_shapes) {
    require(!name.empty() || model.inputs.size() == 1,
            "the model has several inputs, so --input-shape needs NAME=");
    require(name.empty() || std::ranges::count(model.inputs, name, &OnnxInput::name) > 0,
            "--input-shape names ", in_quotes(name), ", which is not an input of the model");
  }
  std::vector<Shape> shapes;
  for (const OnnxInput& input : model.inputs) {
    Shape& shape = shapes.emplace_back(resolve_shape(input, options));
    if (!shape.empty() && shape[0] < 0) shape[0] = batch;
    if (const Status status = check_limits(shape); !status.ok())
      must(within("input " + in_quotes(input.name), status));
  }
  return shapes;
}

// A dynamic batch becomes 1, and samples are run one by one. That is right only if they don't mix.
void check_dynamic_batch(const OnnxModel& model, const Options& options,
                         const std::vector<std::string>& outputs) {
  const std::vector<Shape> single = resolve_shapes(model, options, 1);
  Draft pair;
  std::vector<bool> is_batched;
  try {
    const std::vector<Shape> doubled = resolve_shapes(model, options, 2);
    if (doubled == single) return;
    for (std::size_t i = 0; i < single.size(); ++i) is_batched.push_back(single[i] != doubled[i]);
    pair = import_graph(model, doubled, outputs, options.limits);
  } catch (const Refusal&) {
    return;  // The graph itself works on one sample at most.
  }
  tidy(pair.graph);
  check_batch(pair.graph, is_batched);
}

Conversion run(std::span<const std::uint8_t> onnx, const std::string& folder,
               const Options& options) {
  Conversion result;
  Draft draft;
  ChosenLayers chosen;
  {
    const OnnxModel model = parse_onnx(onnx, folder);
    std::vector<std::string> outputs = model.outputs;
    for (const std::string& name : options.extra_outputs) {
      if (std::ranges::count(outputs, name) == 0) outputs.push_back(name);
    }
    require(!outputs.empty(), "the model has no outputs");
    VLOG(1) << "read " << model.nodes.size() << " nodes of opset " << model.opset;
    check_dynamic_batch(model, options, outputs);
    draft = import_graph(model, resolve_shapes(model, options, 1), outputs, options.limits);
    chosen = choose_layers(model, draft.graph, options.reinterpretation);
    result.onnx_bytes = onnx.size() + model.external_bytes;
  }
  Graph& graph = draft.graph;
  const auto after = [&graph](const char* pass) {
    tidy(graph);
    VLOG(1) << pass << ": " << graph.nodes.size() << " nodes";
  };
  after("import");
  check_integers(draft);
  after("check integers");
  binarize(graph);
  use_given_int8(draft);
  const auto warn = [&result](const std::vector<std::string>& warnings) {
    result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
  };
  warn(draft.warnings);
  warn(reinterpret(graph, options.reinterpretation.level, chosen));
  after("binarize");
  fold_pads(graph);
  after("fold pads");
  split_over_concat(graph);
  after("split over concatenations");
  fold_scales(graph);
  after("fold scales");
  fold_flatten(graph);
  after("fold flatten");
  pack_weights(graph);
  drop_unused_tensors(graph);
  if (!options.int8_samples.empty()) result.int8 = calibrate(graph, options.int8_samples);

  graph.labels = options.labels;
  graph.preprocessing = options.preprocessing;

  result.bytes = must(write_graph(graph));
  // A file that wouldn't load is refused here, where its author can still act on it.
  must(Model::from_bytes(result.bytes.data(), result.bytes.size(), {.limits = options.limits}));
  warn(find_warnings(graph));
  result.graph = std::move(graph);
  return result;
}

}  // namespace

Result<Conversion> convert(std::span<const std::uint8_t> onnx, const std::string& folder,
                           const Options& options) {
  try {
    return run(onnx, folder, options);
  } catch (const Refusal& refusal) {
    return refusal.status();
  } catch (const std::bad_alloc&) {
    return Status(StatusCode::kResourceExhausted, "out of memory");
  }
}

}  // namespace dabnn::converter
