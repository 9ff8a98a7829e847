#include "import/reshape_layout.h"

#include <algorithm>

namespace dabnn::converter {
namespace {

// Axes of the two shapes that hold the same elements. None has size 1.
struct AxisGroup {
  Shape before;
  Shape after;
};

Shape long_axes(const Shape& shape) {
  Shape axes = plain_order(shape.size());
  std::erase_if(axes, [&](std::int64_t axis) { return shape[axis] == 1; });
  return axes;
}

// They are stored first, so that the channels stay last.
Shape unit_axes(const Shape& shape) {
  Shape axes = plain_order(shape.size());
  std::erase_if(axes, [&](std::int64_t axis) { return shape[axis] != 1; });
  return axes;
}

// Returns the smallest groups. The shapes have the same number of elements, which is not 0.
std::vector<AxisGroup> group_axes(const Shape& from, const Shape& to) {
  const Shape before = long_axes(from);
  const Shape after = long_axes(to);
  std::vector<AxisGroup> groups;
  std::int64_t taken = 1;
  std::int64_t given = 1;
  for (std::size_t i = 0, j = 0; i < before.size() || j < after.size();) {
    if (taken == given) groups.emplace_back();
    if (taken <= given) {
      taken *= from[groups.back().before.emplace_back(before[i++])];
    } else {
      given *= to[groups.back().after.emplace_back(after[j++])];
    }
  }
  return groups;
}

}  // namespace

ReshapeLayout reshape_layout(const Shape& from, const Shape& order, const Shape& to) {
  ReshapeLayout plain{plain_order(from.size()), plain_order(to.size())};
  if (element_count(from) == 0) return plain;
  std::vector<AxisGroup> groups = group_axes(from, to);
  const Shape places = inverse_order(order);
  const auto place = [&](const AxisGroup& group) {
    return places[std::ranges::max(group.before, {}, [&](auto axis) { return from[axis]; })];
  };
  const bool only_unit_axes_change = permuted(from, long_axes(from)) == permuted(to, long_axes(to));
  if (!only_unit_axes_change && std::ranges::is_sorted(groups, {}, place)) return plain;

  std::ranges::sort(groups, {}, place);
  ReshapeLayout layout{unit_axes(from), unit_axes(to)};
  for (const AxisGroup& group : groups) {
    layout.before.insert(layout.before.end(), group.before.begin(), group.before.end());
    layout.after.insert(layout.after.end(), group.after.begin(), group.after.end());
  }
  return layout;
}

}  // namespace dabnn::converter
