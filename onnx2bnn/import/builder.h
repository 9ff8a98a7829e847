// Builds the graph from values. An operator whose inputs are all constant is folded instead.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "import/budget.h"
#include "import/value.h"

namespace dabnn::converter {

// From the batch that the model was exported with, to the one that it is imported with.
struct BatchChange {
  std::int64_t from = 1;
  std::int64_t to = 1;
};

class Builder {
 public:
  Builder(Draft& draft, const Limits& limits, BatchChange change)
      : draft_(draft), budget_(limits), batch_change_(change) {}

  // Names the nodes that are added from now on.
  void set_node_name(std::string name) { node_name_ = std::move(name); }
  Budget& budget() { return budget_; }
  Draft& draft() { return draft_; }
  BatchChange batch_change() const { return batch_change_; }
  // Tells the user something about the node that is being imported.
  void warn(const std::string& about);
  // If `x` holds integers, notes that none of them may be rounded.
  void keep_exact(const Value& x);
  // For a Slice that takes all of `axis` only because it is short.
  void note_bounded(const Value& x, std::int64_t axis);
  void note_quantized(const Value& output, const Value& input, const Value& weights);

  Value add_input(const std::string& name, ElementType type, const Shape& shape);
  // Returns a tensor of exactly the shape permuted(x.shape, order).
  TensorId store(const Value& x, const Shape& order);
  // Whether `x` comes from a layer, and is still stored with that layer's channels last.
  bool has_channels_last(const Value& x) const {
    return !x.is_constant() && channels_last_.contains(x.tensor);
  }

  // Applies `op` to the inputs as stored in `order`. The result has that order, and the first
  // input's type. If its rank differs, `order` must be the plain one.
  Value apply(Op op, const std::vector<Value>& inputs, const Shape& order);
  // Broadcasts the inputs, in whichever layout they already have.
  Value elementwise(const Op& op, std::vector<Value> inputs, ElementType type);

  Value transpose(const Value& x, const Shape& permutation);
  Value reshape(const Value& x, const Shape& shape);

  // Shorthands. The result has the first input's type, unless only the second is a float.
  Value unary(UnaryKind kind, const Value& x, float alpha = 0, float beta = 0);
  Value combine(CombineKind kind, const Value& a, const Value& b);
  Value add(const Value& a, const Value& b) { return combine(CombineKind::kAdd, a, b); }
  Value sub(const Value& a, const Value& b) { return combine(CombineKind::kSub, a, b); }
  Value mul(const Value& a, const Value& b) { return combine(CombineKind::kMul, a, b); }
  Value div(const Value& a, const Value& b) { return combine(CombineKind::kDiv, a, b); }

  // These take ONNX's axes, and leave the layout as it is.
  Value slice(const Value& x, const Slice& slice);
  Value slice_axis(const Value& x, std::int64_t axis, std::int64_t start, std::int64_t size);
  Value expand(const Value& x, const Shape& shape);
  // Negative amounts crop.
  Value pad(const Value& x, Shape before, Shape after, float value);
  Value concat(std::vector<Value> inputs, std::int64_t axis);
  Value gather(const Value& x, std::int64_t axis, const Value& indices);
  // Leaves the axes with size 1.
  Value reduce(ReduceKind kind, const Value& x, const Shape& axes);

 private:
  // Returns the order of the largest input that has `rank` axes. Among equals it favours one with
  // its channels last, and then one that was transposed.
  Shape leading_order(const std::vector<Value>& inputs, std::size_t rank) const;
  TensorId emit(Op op, std::vector<TensorId> inputs);
  TensorId reshaped(TensorId tensor, const Shape& shape);
  Value fold(const Op& op, const std::vector<Value>& inputs, ElementType type);
  Value shrink_constant(Value constant, const Shape& covered);
  std::optional<TensorId> extend_lookup(const Op& op, const std::vector<Value>& inputs);
  std::optional<TensorId> apply_in_place(const Op& op, const std::vector<Value>& inputs,
                                         const Value& lead);

  Draft& draft_;
  Budget budget_;
  BatchChange batch_change_;
  std::string node_name_;
  std::set<TensorId> channels_last_;
  std::map<TensorId, std::size_t> lookups_;  // the node that gives each
  // Earlier reshapes and transpositions, so that each is done once: input, is a reshape, argument.
  std::map<std::tuple<TensorId, bool, Shape>, TensorId> moves_;
};

}  // namespace dabnn::converter
