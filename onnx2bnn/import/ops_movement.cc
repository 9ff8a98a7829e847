#include <algorithm>

#include "import/call.h"

namespace dabnn::converter {
namespace {

Outputs transpose(Call& c) {
  Shape reversed = plain_order(c[0].shape.size());
  std::ranges::reverse(reversed);
  return c.build.transpose(c[0], c.integers("perm").value_or(reversed));
}

Outputs slice(Call& c) {
  const Value& x = c[0];
  const Shape starts = c.required_integers("starts", 1);
  const Shape ends = c.required_integers("ends", 2);
  const Shape axes =
      normalize_axes(c.integers("axes", 3).value_or(plain_order(starts.size())), x.rank());
  const Shape steps = c.integers("steps", 4).value_or(Shape(starts.size(), 1));
  require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
          "its starts, ends, axes and steps differ in length");
  Slice part{Shape(x.shape.size(), 0), Shape(x.shape.size(), 1), x.shape};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t size = x.shape[axes[i]];
    const std::int64_t step = steps[i];
    require(step != 0, "its step is 0");
    if (size == 0) continue;
    const auto bound = [&](std::int64_t at, std::int64_t least) {
      return std::clamp(at < 0 ? at + size : at, least, step > 0 ? size : size - 1);
    };
    const std::int64_t start = bound(starts[i], 0);
    const std::int64_t distance = step > 0 ? bound(ends[i], 0) - start : start - bound(ends[i], -1);
    const std::int64_t count = distance > 0 ? divide_up(distance, std::abs(step)) : 0;
    part.start[axes[i]] = start;
    part.step[axes[i]] = count > 1 ? step : 1;
    part.size[axes[i]] = count;
    // No axis is as long as the usual "to the end" markers, and a bound from Shape grows with it.
    const auto is_fixed = [&](std::size_t input, std::int64_t at) {
      return std::abs(at) < kMaxElements && !(c.has(input) && c[input].is_from_shape);
    };
    if (count == size && ((starts[i] < 0 && is_fixed(1, starts[i])) || is_fixed(2, ends[i])))
      c.build.note_bounded(x, axes[i]);
  }
  // An empty tensor has nothing left to compute, and a Concat will drop it.
  if (element_count(part.size) == 0) return make_constant(part.size, {}, x.type);
  return c.build.slice(x, part);
}

Outputs split(Call& c) {
  const std::int64_t axis = c.axis(0);
  const std::int64_t total = c[0].shape[axis];
  const auto parts = static_cast<std::int64_t>(c.output_count());
  Shape sizes = c.integers("split", 1).value_or(Shape{});
  if (sizes.empty()) {
    const std::int64_t each = divide_up(total, parts);
    for (std::int64_t i = 0; i < parts; ++i)
      sizes.push_back(std::clamp<std::int64_t>(total - i * each, 0, each));
  }
  std::vector<Value> outputs;
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    outputs.push_back(c.build.slice_axis(c[0], axis, start, size));
    start += size;
  }
  require(start == total, "its parts ", sizes, " don't add up to ", total);
  return outputs;
}

// Returns where position `at` of an axis of `size` reads, under a padding mode.
std::int64_t source_index(const std::string& mode, std::int64_t at, std::int64_t size) {
  if (mode == "edge" || size == 1) return std::clamp<std::int64_t>(at, 0, size - 1);
  const std::int64_t period = mode == "wrap" ? size : 2 * size - 2;
  const std::int64_t phase = (at % period + period) % period;
  return phase < size ? phase : period - phase;
}

// Negative amounts crop first, so what they remove is not repeated at the other end.
Value repeat_edges(Call& c, const Value& x, std::int64_t axis, const std::string& mode,
                   std::int64_t before, std::int64_t after) {
  if (before == 0 && after == 0) return x;
  const std::int64_t first = std::max<std::int64_t>(-before, 0);
  const std::int64_t size = x.shape[axis] - first + std::min<std::int64_t>(after, 0);
  Shape shape = x.shape;
  shape[axis] += before + after;
  must(check_limits(shape));
  require(size > 0 || shape[axis] == 0, "axis ", axis, " is empty");
  c.build.budget().make({shape[axis]});
  Shape indices;
  for (std::int64_t i = 0; i < shape[axis]; ++i)
    indices.push_back(first + source_index(mode, i - std::max<std::int64_t>(before, 0), size));
  return c.build.gather(x, axis, make_indices(indices));
}

Outputs pad(Call& c) {
  Value x = c[0];
  const Shape pads = c.required_integers(c.opset < 2 ? "paddings" : "pads", 1);
  const Shape axes =
      normalize_axes(c.integers("axes", 3).value_or(plain_order(x.shape.size())), x.rank());
  require(pads.size() == 2 * axes.size(), "it has ", pads.size(), " pads for ", axes.size(),
          " axes");
  const std::string mode = c.string("mode", "constant");
  require(mode == "constant" || mode == "edge" || mode == "reflect" || mode == "wrap",
          "it has mode ", in_quotes(mode));
  Shape before(x.shape.size());
  Shape after(x.shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = pads[i];
    after[axes[i]] = pads[axes.size() + i];
    if (mode != "constant") x = repeat_edges(c, x, axes[i], mode, before[axes[i]], after[axes[i]]);
  }
  return mode == "constant" ? c.build.pad(x, before, after, c.real("value", 2, 0)) : x;
}

Outputs tile(Call& c) {
  Value x = c[0];
  const Shape repeats = c.required_integers("repeats", 1);
  require(repeats.size() == x.shape.size(), "it has ", repeats.size(), " repeats for shape ",
          x.shape);
  must(check_limits(repeats));
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    x = repeat_edges(c, x, axis, "wrap", 0, (repeats[axis] - 1) * x.shape[axis]);
  }
  return x;
}

// Both of these work channels-last, where the convolutions around them want their tensors.
Value move_blocks(Call& c, bool to_space) {
  const std::int64_t size = c.integer("blocksize", 0);
  require(c[0].rank() == 4 && size > 0 && size < (1 << 14),
          "it needs 4 axes and a positive block size");
  Builder& b = c.build;
  const Value x = b.transpose(c[0], {0, 2, 3, 1});
  const auto [n, h, w, channels] = std::tuple(x.shape[0], x.shape[1], x.shape[2], x.shape[3]);
  const bool channel_major = c.string("mode", "DCR") == "CRD";
  Value y;
  if (to_space) {
    const std::int64_t depth = channels / (size * size);
    y = channel_major ? b.transpose(b.reshape(x, {n, h, w, depth, size, size}), {0, 1, 4, 2, 5, 3})
                      : b.transpose(b.reshape(x, {n, h, w, size, size, depth}), {0, 1, 3, 2, 4, 5});
    y = b.reshape(y, {n, h * size, w * size, depth});
  } else {
    y = b.transpose(b.reshape(x, {n, h / size, size, w / size, size, channels}),
                    channel_major ? Shape{0, 1, 3, 5, 2, 4} : Shape{0, 1, 3, 2, 4, 5});
    y = b.reshape(y, {n, h / size, w / size, size * size * channels});
  }
  return b.transpose(y, {0, 3, 1, 2});
}

}  // namespace

void add_movement_operators(Importers& table) {
  table["Transpose"] = transpose;
  table["Slice"] = slice;
  table["Split"] = split;
  table["Pad"] = pad;
  table["Tile"] = tile;
  table["Concat"] = [](Call& c) { return c.build.concat(c.all_inputs(), c.axis(1)); };
  table["Gather"] = [](Call& c) { return c.build.gather(c[0], c.axis(0), c[1]); };
  table["Expand"] = [](Call& c) { return c.build.expand(c[0], c.required_integers("shape", 1)); };
  table["DepthToSpace"] = [](Call& c) { return move_blocks(c, true); };
  table["SpaceToDepth"] = [](Call& c) { return move_blocks(c, false); };
}

}  // namespace dabnn::converter
