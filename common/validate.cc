#include "validate.h"

#include <algorithm>

#include "errors.h"
#include "shape_rules.h"

namespace dabnn {
namespace {

class Validator {
 public:
  explicit Validator(const Graph& graph) : graph_(graph), defined_(graph.tensors.size()) {}

  Status run() {
    if (graph_.outputs.empty()) return invalid_model("the model has no outputs");
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      DABNN_RETURN_IF_ERROR(check_tensor(graph_.tensors[id]));
      defined_[id] = graph_.tensors[id].is_constant();
    }
    for (const Port& port : graph_.inputs) DABNN_RETURN_IF_ERROR(define(port.tensor));
    for (const Node& node : graph_.nodes) {
      if (const Status status = check_node(node); !status.ok()) {
        return within(text("node ", in_quotes(node.name), " (", op_name(node.op), ")"), status);
      }
    }
    for (const Port& port : graph_.outputs) DABNN_RETURN_IF_ERROR(use(port.tensor));
    return {};
  }

 private:
  static Status check_tensor(const Tensor& tensor) {
    DABNN_RETURN_IF_ERROR(check_limits(tensor.shape));
    const std::size_t count = element_count(tensor.shape);
    if (count == 0) return invalid_model("a tensor has the empty shape ", tensor.shape);
    if (tensor.is_constant() && tensor.constant.size() != count) {
      return invalid_model("a constant of shape ", tensor.shape, " has ", tensor.constant.size(),
                           " values");
    }
    return {};
  }

  Status check_node(const Node& node) {
    for (const TensorId id : node.inputs) DABNN_RETURN_IF_ERROR(use(id));
    DABNN_RETURN_IF_ERROR(define(node.output));
    DABNN_ASSIGN_OR_RETURN(const Shape shape, output_shape(node.op, graph_.input_shapes(node)));
    if (shape == graph_.shape(node.output)) return {};
    return invalid_model("it gives shape ", shape, ", not ", graph_.shape(node.output));
  }

  Status use(TensorId id) const {
    if (id < defined_.size() && defined_[id]) return {};
    return invalid_model("tensor ", id, " is read before it is computed");
  }

  Status define(TensorId id) {
    if (id >= defined_.size()) return invalid_model("there is no tensor ", id);
    if (defined_[id]) return invalid_model("tensor ", id, " is defined twice");
    defined_[id] = true;
    return {};
  }

  const Graph& graph_;
  std::vector<bool> defined_;
};

}  // namespace

Status validate(const Graph& graph) { return Validator(graph).run(); }

}  // namespace dabnn
