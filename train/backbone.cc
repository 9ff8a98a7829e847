#include "backbone.h"

#include <algorithm>
#include <cmath>

#include "errors.h"
#include "format.h"

namespace dabnn::train {
namespace {

bool has_nan(std::span<const float> values) {
  return std::ranges::any_of(values, [](float x) { return std::isnan(x); });
}

}  // namespace

Backbone::Backbone(const Model& model, Session session, std::string layer)
    : model_(model), session_(std::move(session)), layer_(std::move(layer)) {
  for (const TensorInfo& output : model.outputs()) outputs_.emplace_back(output.elements);
}

Result<Backbone> Backbone::load(const Cut& cut, const TrainerOptions& options) {
  DABNN_ASSIGN_OR_RETURN(const auto bytes, write_graph(cut.backbone()));
  const ModelOptions loading{.instruction_set = options.instruction_set, .limits = options.limits};
  DABNN_ASSIGN_OR_RETURN(const Model model, Model::from_bytes(bytes.data(), bytes.size(), loading));
  DABNN_ASSIGN_OR_RETURN(Session session, Session::create(model, options.session));
  return Backbone(model, std::move(session), cut.layer());
}

Result<std::span<const float>> Backbone::features_of(List<Input> inputs) {
  DABNN_RETURN_IF_ERROR(
      session_.run(inputs, std::vector<Output>(outputs_.begin(), outputs_.end())));
  // A binarizer makes a bit of NaN as of any number, so the features alone wouldn't show it.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].type == ElementType::kFloat32 &&
        has_nan({static_cast<const float*>(inputs[i].data), inputs[i].elements})) {
      return invalid_argument("input ", in_quotes(model_.inputs()[i].name), " holds NaN");
    }
  }
  const std::vector<float>& features = outputs_[0];
  const bool any_nan = std::ranges::any_of(outputs_, has_nan);
  if (any_nan || std::ranges::any_of(features, [](float x) { return std::isinf(x); })) {
    return invalid_argument("the features that reach layer ", in_quotes(layer_), " hold ",
                            any_nan ? "NaN" : "an infinity");
  }
  return std::span(features);
}

}  // namespace dabnn::train
