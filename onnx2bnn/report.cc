#include "report.h"

#include <array>

#include "errors.h"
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

std::vector<LayerReport> report_layers(const Graph& graph) {
  std::vector<LayerReport> layers;
  for (const Node& node : graph.nodes) {
    LayerReport layer{.name = node.name,
                      .kind = "matrix product",
                      .runs_as = is_binary(node.op) ? "binary" : "float",
                      .why = node.note};
    if (const auto* conv = node.as<Conv>()) {
      constexpr std::array kWeightTypes{"float", "bits", "int8"};
      const std::size_t channels = channel_count(graph.shape(node.inputs[0]));
      layer.kind = describe_kind(graph, node, *conv);
      if (conv->quantizer) layer.runs_as = "int8";
      layer.weights = kWeightTypes[static_cast<int>(conv->weight_type)];
      layer.float_bytes = std::uint64_t{4} * conv->weights_per_filter(channels) * conv->outputs;
      layer.stored_bytes = 4 * conv->float_weights.size() + conv->packed_weights.size();
      if (conv->binarizer && !conv->binarizer->upper_threshold.empty())
        layer.why = "its input can be 0 too; when it is, the layer takes two passes";
    } else if (node.as<MatMul>() == nullptr) {
      continue;
    }
    layers.push_back(std::move(layer));
  }
  return layers;
}

std::string format_report(const Conversion& conversion) {
  std::vector<std::vector<std::string>> rows{
      {"layer", "kind", "runs as", "weights", "as float", "stored", "why"}};
  std::size_t binary = 0;
  for (const LayerReport& layer : report_layers(conversion.graph)) {
    if (layer.runs_as == "binary") ++binary;
    const auto size = [](std::uint64_t bytes) { return bytes > 0 ? human_bytes(bytes) : ""; };
    rows.push_back({layer.name, layer.kind, layer.runs_as, layer.weights, size(layer.float_bytes),
                    size(layer.stored_bytes), layer.why});
  }
  std::string report = rows.size() > 1 ? format_table(rows, "llllrrl") + "\n" : "";
  if (conversion.int8) report += describe_agreement(*conversion.int8);
  return report + text(binary, " of ", rows.size() - 1, " layers are binary; ",
                       human_bytes(conversion.onnx_bytes), " of ONNX became ",
                       human_bytes(conversion.bytes.size()), "\n");
}

}  // namespace dabnn::converter
