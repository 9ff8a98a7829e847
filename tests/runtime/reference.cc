#include "runtime/reference.h"

#include <gtest/gtest.h>

#include <limits>

#include "errors.h"
#include "evaluate.h"
#include "format.h"
#include "samples.h"
#include "scalar_math.h"

namespace dabnn::test {
namespace {

template <class T>
T checked(Result<T> result) {
  EXPECT_TRUE(result.ok()) << result.status().message();
  return std::move(result).value();
}

// Calls `visit(output pixel, tap, input pixel)`, with -1 for an input pixel in the padding.
template <class Visit>
void for_each_tap(const Window& w, const Shape& shape, Visit visit) {
  const Shape in =
      shape.size() == 4
          ? shape
          : Shape{static_cast<std::int64_t>(element_count(shape)) / shape.back(), 1, 1};
  std::size_t pixel = 0;
  for (std::int64_t n = 0; n < in[0]; ++n) {
    for (std::int64_t oy = 0; oy < w.y.outputs(in[1]); ++oy) {
      for (std::int64_t ox = 0; ox < w.x.outputs(in[2]); ++ox, ++pixel) {
        for (std::int64_t tap = 0; tap < static_cast<std::int64_t>(w.taps()); ++tap) {
          const std::int64_t y = oy * w.y.stride - w.y.pad_before + tap / w.x.size * w.y.dilation;
          const std::int64_t x = ox * w.x.stride - w.x.pad_before + tap % w.x.size * w.x.dilation;
          visit(pixel, tap,
                y >= 0 && y < in[1] && x >= 0 && x < in[2] ? (n * in[1] + y) * in[2] + x : -1);
        }
      }
    }
  }
}

float conv_input(const Conv& conv, const float* pixel, std::size_t c) {
  if (const auto& b = conv.binarizer) {
    if (pixel == nullptr) return b->padding[c];
    const float upper = b->upper_threshold.empty() ? b->threshold[c] : b->upper_threshold[c];
    const float s =
        static_cast<float>(pixel[c] >= b->threshold[c]) + static_cast<float>(pixel[c] >= upper) - 1;
    return (b->inverted[c] != 0 ? -s : s) + b->offset[c];
  }
  if (pixel == nullptr) return 0;
  return conv.quantizer
             ? static_cast<float>(quantize(*conv.quantizer, pixel[c]) - conv.quantizer->zero_point)
             : pixel[c];
}

void convolve(const Conv& conv, const Shape& shape, const float* in, std::vector<float>& out) {
  const std::size_t channels = shape.back();
  const std::size_t depth = channels / conv.groups;
  std::vector<float> x(channels);
  for_each_tap(conv.window, shape, [&](std::size_t pixel, std::size_t tap, std::int64_t from) {
    for (std::size_t c = 0; c < channels; ++c)
      x[c] = conv_input(conv, from < 0 ? nullptr : in + from * channels, c);
    for (std::size_t o = 0; o < conv.scale.size(); ++o) {
      const float* group = &x[o / (conv.outputs / conv.groups) * depth];
      const std::size_t first = (o * conv.window.taps() + tap) * depth;
      for (std::size_t c = 0; c < depth; ++c)
        out[pixel * conv.outputs + o] += group[c] * conv.offset_weight(o, first + c);
    }
  });
  for (std::size_t i = 0; i < out.size(); ++i)
    out[i] = out[i] * conv.scale[i % conv.outputs] + conv.bias[i % conv.outputs];
}

// Averages count the padding.
void pool(const Pool& op, const Shape& shape, const float* in, std::vector<float>& out) {
  const std::size_t channels = shape.back();
  const bool is_max = op.kind == PoolKind::kMax;
  if (is_max) std::ranges::fill(out, -std::numeric_limits<float>::infinity());
  for_each_tap(op.window, shape, [&](std::size_t pixel, std::size_t, std::int64_t from) {
    for (std::size_t c = 0; from >= 0 && c < channels; ++c) {
      float& y = out[pixel * channels + c];
      const float x = in[from * channels + c];
      y = is_max ? std::max(y, x) : y + x / static_cast<float>(op.window.taps());
    }
  });
}

}  // namespace

TensorId GraphMaker::input(const Shape& shape, ElementType type) {
  graph.inputs.push_back({text("x", inputs.size()), graph.add_tensor({shape}), type});
  inputs.push_back(random.multiples(element_count(shape), 8));
  return graph.inputs.back().tensor;
}

TensorId GraphMaker::add(Op op, std::vector<TensorId> operands) {
  return checked(
      graph.add_node(text("node", graph.nodes.size()), std::move(op), std::move(operands)));
}

TensorId GraphMaker::with_channels(CombineKind kind, TensorId x) {
  const std::int64_t channels = graph.shape(x).back();
  return add(Combine{kind}, {x, graph.add_tensor({{channels}, random.multiples(channels, 2, 1)})});
}

Conv GraphMaker::make_conv(TensorId x, int outputs, WeightType type, const Window& window,
                           int groups) {
  Conv conv{window, outputs, groups, type};
  const std::size_t channels = graph.shape(x).back();
  const std::size_t count = conv.weights_per_filter(channels) * outputs;
  conv.scale = random.multiples(outputs, 2, 0.5F);
  conv.bias = random.multiples(outputs, 8);
  if (type == WeightType::kFloat) conv.float_weights = random.multiples(count, 1, 1);
  if (type == WeightType::kInt8) {
    conv.packed_weights = random.bytes(count);
    conv.quantizer = Quantizer{0.5F, random.between(-128, 127)};
  }
  if (type == WeightType::kBit) {
    conv.packed_weights = random.bytes((count + 7) / 8);
    conv.binarizer = Binarizer{random.multiples(channels, 3),
                               {},
                               random.bytes(channels, 1),
                               std::vector<float>(channels),
                               std::vector<float>(channels, random.pick({0.0F, 1.0F, -1.0F}))};
  }
  return conv;
}

void GraphMaker::output(TensorId x, ElementType type) {
  graph.outputs.push_back({text("y", graph.outputs.size()), x, type});
}

std::vector<std::uint8_t> GraphMaker::bytes() const { return checked(write_graph(graph)); }

Model GraphMaker::load(const std::string& instruction_set) const {
  const auto file = bytes();
  return checked(Model::from_bytes(file.data(), file.size(), {instruction_set}));
}

Tensors GraphMaker::run(const Model& model, int threads) const {
  Session session = checked(Session::create(model, {.threads = threads}));
  FloatOutputs outputs(model);
  // The second run starts from a dirty arena.
  for (int i = 0; i < 2; ++i)
    EXPECT_TRUE(
        session.run(std::vector<Input>(inputs.begin(), inputs.end()), outputs.buffers).ok());
  return outputs.values;
}

Tensors GraphMaker::run_by_definition() const {
  Tensors values;
  for (const Tensor& tensor : graph.tensors) values.push_back(tensor.constant);
  for (std::size_t i = 0; i < inputs.size(); ++i) values[graph.inputs[i].tensor] = inputs[i];
  for (const Node& node : graph.nodes) {
    const std::vector<Shape> shapes = graph.input_shapes(node);
    std::vector<const float*> in;
    for (const TensorId id : node.inputs) in.push_back(values[id].data());
    std::vector<float>& out = values[node.output];
    out.resize(element_count(graph.shape(node.output)));
    if (const auto* op = node.as<Conv>()) convolve(*op, shapes[0], in[0], out);
    if (const auto* op = node.as<Pool>()) pool(*op, shapes[0], in[0], out);
    evaluate<float>(node.op, {shapes, in, graph.shape(node.output), out.data()});
  }
  Tensors outputs;
  for (const Port& port : graph.outputs) outputs.push_back(values[port.tensor]);
  return outputs;
}

void GraphMaker::expect_exact() const {
  const Tensors expected = run_by_definition();
  for (const std::string& instruction_set : instruction_sets()) {
    const Model model = load(instruction_set);
    for (const int threads : {1, 3}) {
      ASSERT_TRUE(run(model, threads) == expected)
          << instruction_set << " on " << threads << " threads";
    }
  }
}

std::vector<std::string> GraphMaker::operations() const {
  const Model model = load();
  std::vector<std::string> names;
  for (const LayerInfo& layer : model.layers()) names.push_back(layer.operation);
  return names;
}

}  // namespace dabnn::test
