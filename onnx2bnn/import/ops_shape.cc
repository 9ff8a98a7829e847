// Constants, shapes, and the operators that change a shape but move nothing.
#include <algorithm>
#include <cmath>

#include "import/call.h"

namespace dabnn::converter {
namespace {

Outputs constant(Call& c) {
  if (const OnnxAttribute* value = c.attribute("value"); value != nullptr && value->tensor) {
    return value->tensor();
  }
  if (c.attribute("value_int") != nullptr)
    return c.build.reshape(make_indices({c.integer("value_int", 0)}), {});
  if (c.attribute("value_float") != nullptr) return make_scalar(c.real("value_float", 0));
  if (const auto values = c.integers("value_ints")) return make_indices(*values);
  const OnnxAttribute* list = c.attribute("value_floats");
  if (list == nullptr) refuse("its value is sparse or is text");
  return make_constant({std::ssize(list->floats)}, {list->floats.begin(), list->floats.end()});
}

Outputs constant_of_shape(Call& c) {
  const OnnxAttribute* value = c.attribute("value");
  const Value fill = value != nullptr && value->tensor ? value->tensor() : make_scalar(0);
  Value filled = c.build.expand(c.build.reshape(fill, {}), c.required_integers("shape", 0));
  filled.width = fill.width;
  return filled;
}

Outputs range(Call& c) {
  const auto argument = [&](std::size_t i) {
    return c.build.reshape(c.constant(i), {}).constant->front();
  };
  const double start = argument(0);
  const double step = argument(2);
  require(step != 0, "its step is 0");
  const Shape shape{std::max<std::int64_t>(to_integer(std::ceil((argument(1) - start) / step)), 0)};
  std::vector<double> values = *c.build.expand(make_scalar(0), shape).constant;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<double>(i) * step;
  return make_constant(shape, std::move(values), c[0].type);
}

Outputs shape_of(Call& c) {
  const std::int64_t rank = c[0].rank();
  const auto bound = [&](std::int64_t at) {
    return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank);
  };
  const std::int64_t start = bound(c.integer("start", 0));
  const std::int64_t end = std::max(start, bound(c.integer("end", rank)));
  return make_indices({c[0].shape.begin() + start, c[0].shape.begin() + end});
}

Outputs reshape(Call& c) {
  const Value& x = c[0];
  Shape shape = c.required_integers("shape", 1);
  for (std::size_t i = 0; i < std::min(shape.size(), x.shape.size()); ++i) {
    if (shape[i] == 0 && c.integer("allowzero", 0) == 0) shape[i] = x.shape[i];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    must(check_limits(shape));
    *open = static_cast<std::int64_t>(element_count(x.shape) /
                                      std::max<std::size_t>(element_count(shape), 1));
  }
  return c.build.reshape(x, shape);
}

Outputs flatten(Call& c) {
  const Value& x = c[0];
  const std::int64_t axis = c.integer("axis", 1) == x.rank() ? x.rank() : c.axis(1);
  const auto columns = element_count({x.shape.begin() + axis, x.shape.end()});
  return c.build.reshape(x, {static_cast<std::int64_t>(outer_count(x.shape, axis)),
                             static_cast<std::int64_t>(columns)});
}

Outputs squeeze(Call& c) {
  const Shape axes = normalize_axes(c.integers("axes", 1).value_or(Shape{}), c[0].rank());
  Shape shape;
  for (std::int64_t axis = 0; axis < c[0].rank(); ++axis) {
    const bool goes = axes.empty() ? c[0].shape[axis] == 1 : std::ranges::count(axes, axis) > 0;
    if (!goes) shape.push_back(c[0].shape[axis]);
  }
  return c.build.reshape(c[0], shape);
}

Outputs unsqueeze(Call& c) {
  Shape axes = c.required_integers("axes", 1);
  axes = normalize_axes(axes, c[0].rank() + std::ssize(axes));
  std::ranges::sort(axes);
  Shape shape = c[0].shape;
  for (const std::int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return c.build.reshape(c[0], shape);
}

}  // namespace

void add_shape_operators(Importers& table) {
  table["Constant"] = constant;
  table["ConstantOfShape"] = constant_of_shape;
  table["Range"] = range;
  table["Shape"] = shape_of;
  table["Size"] = [](Call& c) {
    return make_constant({}, {static_cast<double>(element_count(c[0].shape))}, ElementType::kInt64);
  };
  table["Reshape"] = reshape;
  table["Flatten"] = flatten;
  table["Squeeze"] = squeeze;
  table["Unsqueeze"] = unsqueeze;
}

}  // namespace dabnn::converter
