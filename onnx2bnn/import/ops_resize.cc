// Resizing is separable, so each axis becomes a table of which inputs an output reads, and how
// much.
#include <algorithm>
#include <cmath>

#include "import/call.h"

namespace dabnn::converter {
namespace {

struct AxisResize {
  std::int64_t axis;
  std::int64_t inputs;
  std::int64_t outputs;
  float scale;
};

// In float, as ONNX Runtime does it: that decides which neighbour is nearest on a tie.
float source_position(const Call& c, const AxisResize& r, std::int64_t output) {
  const std::string mode =
      c.opset < 11 ? "asymmetric" : c.string("coordinate_transformation_mode", "half_pixel");
  const auto x = static_cast<float>(output);
  const auto inputs = static_cast<float>(r.inputs);
  const auto outputs = static_cast<float>(r.outputs);
  const float centred = (x + 0.5F) / r.scale - 0.5F;
  if (mode == "asymmetric") return x / r.scale;
  if (mode == "half_pixel") return centred;
  if (mode == "pytorch_half_pixel") return r.outputs > 1 ? centred : 0;
  if (mode == "half_pixel_symmetric")
    return inputs / 2 * (1 - outputs / (r.scale * inputs)) + centred;
  if (mode == "tf_half_pixel_for_nn") return (x + 0.5F) / r.scale;
  if (mode == "align_corners") return r.outputs > 1 ? x * (inputs - 1) / (outputs - 1) : 0;
  refuse("it has coordinate_transformation_mode ", in_quotes(mode));
}

Value pick_nearest(Call& c, const Value& x, const AxisResize& r) {
  std::string mode = c.string("nearest_mode", "round_prefer_floor");
  if (c.opset < 11) mode = r.scale < 1 ? "ceil" : "floor";
  c.build.budget().make({r.outputs});
  Shape indices;
  for (std::int64_t i = 0; i < r.outputs; ++i) {
    const double at = source_position(c, r, i);
    double nearest = std::ceil(at - 0.5);
    if (mode == "round_prefer_ceil") nearest = std::floor(at + 0.5);
    if (mode == "floor") nearest = std::floor(at);
    if (mode == "ceil") nearest = std::ceil(at);
    indices.push_back(std::clamp<std::int64_t>(to_integer(nearest), 0, r.inputs - 1));
  }
  return c.build.gather(x, r.axis, make_indices(indices));
}

double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

Value interpolate(Call& c, const Value& x, const AxisResize& r, bool cubic) {
  // Antialiasing stretches the filter by as much as the image shrinks.
  const double squeeze = c.integer("antialias", 0) != 0 ? std::min(r.scale, 1.0F) : 1;
  const std::int64_t reach = to_integer(std::ceil((cubic ? 2 : 1) / squeeze));
  c.build.budget().make({r.outputs, 2 * reach});
  const bool excludes = c.integer("exclude_outside", 0) != 0;
  const double a = c.real("cubic_coeff_a", -0.75F);
  Resample op{x.stored_axis(r.axis), static_cast<std::int32_t>(2 * reach)};
  for (std::int64_t i = 0; i < r.outputs; ++i) {
    const double at = source_position(c, r, i);
    const std::int64_t first = to_integer(std::floor(at)) - reach + 1;
    double total = 0;
    for (std::int64_t tap = first; tap < first + op.taps; ++tap) {
      const double distance = std::abs(static_cast<double>(tap) - at) * squeeze;
      const std::int64_t index = std::clamp<std::int64_t>(tap, 0, r.inputs - 1);
      const double weight = cubic ? cubic_weight(distance, a) : std::max(1 - distance, 0.0);
      op.indices.push_back(static_cast<std::int32_t>(index));
      total += op.weights.emplace_back(excludes && index != tap ? 0 : weight);
    }
    for (auto w = op.weights.end() - op.taps; w != op.weights.end(); ++w)
      *w /= static_cast<float>(total);
  }
  return c.build.apply(std::move(op), {x}, x.order);
}

std::vector<AxisResize> from_sizes(const Call& c, const Shape& axes) {
  const Shape sizes = c.required_integers("sizes", 3);
  require(sizes.size() == axes.size(), "it has ", sizes.size(), " sizes for ", axes.size(),
          " axes");
  std::vector<AxisResize> plan;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t inputs = c[0].shape[axes[i]];
    plan.push_back(
        {axes[i], inputs, sizes[i], static_cast<float>(sizes[i]) / static_cast<float>(inputs)});
  }
  const std::string policy = c.string("keep_aspect_ratio_policy", "stretch");
  if (policy == "stretch") return plan;
  const auto [least, most] = std::ranges::minmax(plan, {}, &AxisResize::scale);
  for (AxisResize& r : plan) {
    r.scale = policy == "not_larger" ? least.scale : most.scale;
    r.outputs = to_integer(std::round(r.scale * static_cast<float>(r.inputs)));
  }
  return plan;
}

std::vector<AxisResize> from_scales(const Call& c, const Shape& axes) {
  const OnnxAttribute* attribute = c.attribute("scales");
  const std::vector<double> scales =
      attribute != nullptr ? std::vector<double>(attribute->floats.begin(), attribute->floats.end())
                           : *c.constant(c.opset < 11 ? 1 : 2).constant;
  require(scales.size() == axes.size(), "it has ", scales.size(), " scales for ", axes.size(),
          " axes");
  std::vector<AxisResize> plan;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t inputs = c[0].shape[axes[i]];
    const auto scale = static_cast<float>(scales[i]);
    plan.push_back({axes[i], inputs, to_integer(scale * static_cast<float>(inputs)), scale});
  }
  return plan;
}

Outputs resize(Call& c) {
  Value x = c[0];
  const Shape axes =
      normalize_axes(c.integers("axes").value_or(plain_order(x.shape.size())), x.rank());
  const std::string mode = c.string("mode", "nearest");
  require(mode == "nearest" || ((mode == "linear" || mode == "cubic") && !x.is_integer()),
          "it has mode ", in_quotes(mode), " on ", element_type_name(x.type));
  require(c.string("coordinate_transformation_mode", "") != "tf_crop_and_resize",
          "it crops (tf_crop_and_resize)");
  for (const AxisResize& r : c.has(3) ? from_sizes(c, axes) : from_scales(c, axes)) {
    if (r.outputs == r.inputs && r.scale == 1) continue;
    Shape shape = x.shape;
    shape[r.axis] = r.outputs;
    must(check_limits(shape));
    require(r.inputs > 0 && r.outputs > 0, "its output is empty");
    x = mode == "nearest" ? pick_nearest(c, x, r) : interpolate(c, x, r, mode == "cubic");
  }
  return x;
}

}  // namespace

void add_resize_operators(Importers& table) { table["Resize"] = table["Upsample"] = resize; }

}  // namespace dabnn::converter
