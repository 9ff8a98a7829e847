#include <algorithm>
#include <cmath>
#include <iostream>

#include "commands.h"
#include "errors.h"
#include "samples.h"
#include "terminal.h"

namespace dabnn::command {

Status eval(const Options& options) {
  DABNN_ASSIGN_OR_RETURN(const Model model, Model::from_file(options.model, options.loading));
  DABNN_ASSIGN_OR_RETURN(const Samples samples, Samples::read(options.inputs, model.inputs()));
  DABNN_ASSIGN_OR_RETURN(const Array labels, read_npy(options.labels));
  const TensorInfo& output = model.outputs()[0];
  // A single whole number is the class itself, from an ArgMax or a TopK.
  const bool gives_class = output.elements == 1 && output.type != ElementType::kFloat32;
  if (!gives_class && !is_list_of_scores(output)) {
    return invalid_argument("output ", in_quotes(output.name), " has shape ", output.shape,
                            ", which is not one score for each class");
  }
  if (labels.values.size() != samples.count()) {
    return invalid_argument(options.labels, " has ", labels.values.size(), " labels for ",
                            samples.count(), " samples");
  }
  DABNN_ASSIGN_OR_RETURN(Session session, Session::create(model, options.session));
  FloatOutputs outputs(model);
  const std::vector<float>& scores = outputs.values[0];
  std::size_t right = 0;
  for (std::size_t i = 0; i < samples.count(); ++i) {
    const float label = labels.values[i];
    if (label != std::trunc(label) || label < 0 ||
        (!gives_class && label >= static_cast<float>(scores.size()))) {
      return invalid_argument("label ", i, " of ", options.labels, " is ", fixed(label, 1),
                              ", which is not one of the model's classes");
    }
    DABNN_RETURN_IF_ERROR(session.run(samples[i], outputs.buffers));
    const auto best = static_cast<float>(std::ranges::max_element(scores) - scores.begin());
    if ((gives_class ? scores[0] : best) == label) ++right;
  }
  const double share = static_cast<double>(right) / static_cast<double>(samples.count());
  std::cout << text("top-1 ", fixed(100 * share, 2), "% (", right, " of ", samples.count(), ")\n");
  return {};
}

}  // namespace dabnn::command
