#include <algorithm>

#include "import/builder.h"
#include "refusal.h"
#include "shape_rules.h"

namespace dabnn::converter {

Value Builder::slice(const Value& x, const Slice& slice) {
  const std::size_t rank = x.shape.size();
  if (slice.size == x.shape && slice.start == Shape(rank, 0) && slice.step == Shape(rank, 1))
    return x;
  return apply(Slice{permuted(slice.start, x.order), permuted(slice.step, x.order),
                     permuted(slice.size, x.order)},
               {x}, x.order);
}

Value Builder::slice_axis(const Value& x, std::int64_t axis, std::int64_t start,
                          std::int64_t size) {
  Slice part{Shape(x.shape.size(), 0), Shape(x.shape.size(), 1), x.shape};
  part.start[axis] = start;
  part.size[axis] = size;
  return slice(x, part);
}

Value Builder::expand(const Value& x, const Shape& shape) {
  must(check_limits(shape));
  const Shape both = must(output_shape(Combine{}, {x.shape, shape}));
  const Value ranked = reshape(x, with_rank(x.shape, both.size()));
  Slice repeat{Shape(both.size(), 0), {}, both};
  for (std::size_t i = 0; i < both.size(); ++i)
    repeat.step.push_back(ranked.shape[i] == both[i] ? 1 : 0);
  return slice(ranked, repeat);
}

Value Builder::pad(const Value& x, Shape before, Shape after, float value) {
  const Shape none(x.shape.size(), 0);
  Slice crop{none, Shape(none.size(), 1), x.shape};
  for (std::size_t i = 0; i < none.size(); ++i) {
    crop.start[i] = std::max<std::int64_t>(-before[i], 0);
    crop.size[i] += std::min<std::int64_t>(after[i], 0) - crop.start[i];
    before[i] = std::max<std::int64_t>(before[i], 0);
    after[i] = std::max<std::int64_t>(after[i], 0);
  }
  if (element_count(x.shape) > 0 && std::ranges::count(crop.size, 0) > 0) {
    // Only padding is left, and a computed tensor can't be empty on the way there.
    Shape shape = crop.size;
    for (std::size_t i = 0; i < shape.size(); ++i) shape[i] += before[i] + after[i];
    return expand(with_type(make_scalar(value), x.type), shape);
  }
  Value cropped = slice(x, crop);
  if (before == none && after == none) return cropped;
  return apply(Pad{permuted(before, x.order), permuted(after, x.order), value}, {cropped}, x.order);
}

Value Builder::concat(std::vector<Value> inputs, std::int64_t axis) {
  Value first = inputs.at(0);
  std::erase_if(inputs, [](const Value& x) { return element_count(x.shape) == 0; });
  if (inputs.empty()) return first;
  if (inputs.size() == 1) return inputs[0];
  Value layout{.order = leading_order(inputs, first.shape.size())};
  return apply(Concat{layout.stored_axis(axis)}, inputs, layout.order);
}

Value Builder::gather(const Value& x, std::int64_t axis, const Value& indices) {
  if (indices.is_constant()) {
    for (const double index : *indices.constant) {
      require(to_integer(index) >= -x.shape[axis] && to_integer(index) < x.shape[axis], "index ",
              to_integer(index), " is outside axis ", axis, " of shape ", x.shape);
    }
  }
  if (indices.rank() == 1) return apply(Gather{x.stored_axis(axis)}, {x, indices}, x.order);
  return apply(Gather{static_cast<std::int32_t>(axis)}, {x, indices}, {});
}

Value Builder::reduce(ReduceKind kind, const Value& x, const Shape& axes) {
  Shape stored;
  for (const std::int64_t axis : axes) stored.push_back(x.stored_axis(axis));
  std::ranges::sort(stored);
  const bool pools = kind == ReduceKind::kMean || kind == ReduceKind::kMax;
  if (pools && !x.is_constant() && x.rank() == 4 && stored == Shape{1, 2}) {
    const Shape shape = x.stored_shape();
    const Window whole{{static_cast<std::int32_t>(shape[1])},
                       {static_cast<std::int32_t>(shape[2])}};
    return apply(Pool{kind == ReduceKind::kMax ? PoolKind::kMax : PoolKind::kAverage, whole}, {x},
                 x.order);
  }
  Value result = x;
  for (const std::int64_t axis : stored) {
    result = apply(Reduce{kind, static_cast<std::int32_t>(axis)}, {result}, x.order);
  }
  return result;
}

}  // namespace dabnn::converter
