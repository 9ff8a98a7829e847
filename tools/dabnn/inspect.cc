#include "commands.h"
#include "describe.h"

namespace dabnn::command {

Status inspect(const Options& options) {
  DABNN_ASSIGN_OR_RETURN(const Model model, Model::from_file(options.model, options.loading));
  if (options.json) {
    print(describe(model));
    return {};
  }
  std::vector<std::vector<std::string>> ports;
  for (const auto* infos : {&model.inputs(), &model.outputs()}) {
    for (const TensorInfo& info : *infos) {
      ports.push_back({infos == &model.inputs() ? "input" : "output", info.name,
                       element_type_name(info.type), to_string(info.shape)});
    }
  }
  std::vector<std::vector<std::string>> rows{
      {"layer", "operation", "output", "multiply-adds", "kernel", "note"}};
  for (const LayerInfo& layer : model.layers()) {
    rows.push_back({layer.name, layer.operation, to_string(layer.output_shape),
                    layer.multiply_adds > 0 ? text(layer.multiply_adds) : "", layer.kernel,
                    layer.binary ? "binary" : layer.note});
  }
  std::cout << format_table(ports, "llll") << '\n'
            << format_table(rows, "lllrll") << '\n'
            << describe_memory(model);
  return {};
}

}  // namespace dabnn::command
