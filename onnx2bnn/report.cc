#include "report.h"

#include <array>

#include "errors.h"
#include "passes/passes.h"
#include "terminal.h"

namespace dabnn::converter {
namespace {

std::string describe_kind(const Graph& graph, const Node& node, const Conv& conv) {
  if (is_dense(graph.shape(node.output))) return "dense";
  const std::string size = text("conv ", conv.window.y.size, "x", conv.window.x.size);
  return conv.groups > 1 ? text(size, ", ", conv.groups, " groups") : size;
}

std::string describe_agreement(const Agreement& a) {
  if (a.layers == 0) return "--int8 found no layer to quantize, so the model is still exact\n";
  std::string line = text(
      "--int8 quantized ", a.layers, " layers, which changes the answers. On the ", a.samples,
      " samples, outputs differ from the exact model's by ", fixed(100 * a.relative_error, 2), "%");
  if (a.same_top1)
    line += text(", and the top class agrees on ", fixed(100 * *a.same_top1, 1), "%");
  return line + "\n";
}

}  // namespace

std::string format_report(const Conversion& conversion) {
  const Graph& graph = conversion.graph;
  std::vector<std::vector<std::string>> rows{
      {"layer", "kind", "runs as", "weights", "as float", "stored", "why"}};
  std::size_t binary = 0;
  for (const Node& node : graph.nodes) {
    if (is_binary(node.op)) ++binary;
    if (node.as<MatMul>() != nullptr)
      rows.push_back({node.name, "matrix product", is_binary(node.op) ? "binary" : "float", "", "",
                      "", node.note});
    const auto* conv = node.as<Conv>();
    if (conv == nullptr) continue;
    constexpr std::array kWeightTypes{"float", "bits", "int8"};
    const std::uint64_t count =
        conv->weights_per_filter(channel_count(graph.shape(node.inputs[0]))) * conv->outputs;
    std::string why = node.note;
    if (conv->binarizer && !conv->binarizer->upper_threshold.empty())
      why = "its input can be 0 too; when it is, the layer takes two passes";
    rows.push_back({node.name, describe_kind(graph, node, *conv),
                    conv->binarizer ? "binary" : (conv->quantizer ? "int8" : "float"),
                    kWeightTypes[static_cast<int>(conv->weight_type)], human_bytes(4 * count),
                    human_bytes(4 * conv->float_weights.size() + conv->packed_weights.size()),
                    why});
  }
  std::string report = rows.size() > 1 ? format_table(rows, "llllrrl") + "\n" : "";
  if (conversion.int8) report += describe_agreement(*conversion.int8);
  return report + text(binary, " of ", rows.size() - 1, " layers are binary; ",
                       human_bytes(conversion.onnx_bytes), " of ONNX became ",
                       human_bytes(conversion.bytes.size()), "\n");
}

std::vector<std::string> find_warnings(const Graph& graph) {
  bool has_binary = false;
  std::vector<const Node*> unbinarized;
  // A first layer reads pixels, so two-level weights alone are normal there.
  std::vector<bool> after_a_layer(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    const auto* conv = node.as<Conv>();
    for (const TensorId id : node.inputs)
      after_a_layer[node.output] = after_a_layer[node.output] || after_a_layer[id];
    has_binary |= is_binary(node.op);
    if (conv == nullptr) continue;
    if (node.note.starts_with(kInputNotBinarized) && after_a_layer[node.output])
      unbinarized.push_back(&node);
    after_a_layer[node.output] = true;
  }
  const std::string cause =
      "If training binarized its activations, the export probably lost its Sign, as it does with "
      "`x.data = x.data.sign()`; see docs/converting.md";
  std::vector<std::string> warnings;
  if (!has_binary) {
    warnings.push_back("the model has no binary layer. " + cause);
  } else if (!unbinarized.empty()) {
    warnings.push_back(
        text("layer ", in_quotes(unbinarized[0]->name),
             unbinarized.size() > 1 ? text(" and ", unbinarized.size() - 1, " more have") : " has",
             " two-level weights, but an input that was never binarized. ", cause));
  }
  return warnings;
}

}  // namespace dabnn::converter
