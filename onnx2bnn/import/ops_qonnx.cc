// QONNX's and FINN's quantizers, spelled out in standard operators. Those with two levels are then
// found like any other binarizer.
#include <cctype>
#include <cmath>

#include "import/call.h"

namespace dabnn::converter {
namespace {

using U = UnaryKind;

Value at_least(Builder& b, const Value& x, const Value& bound) {
  return b.combine(CombineKind::kLessOrEqual, bound, x);
}

Value bipolar(Builder& b, const Value& x) {
  return b.elementwise(Select{}, {at_least(b, x, make_scalar(0)), make_scalar(1), make_scalar(-1)},
                       ElementType::kFloat32);
}

Value round_to_integer(Call& c, const Value& x) {
  Builder& b = c.build;
  std::string mode = c.string("rounding_mode", "ROUND");
  for (char& letter : mode)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (mode == "ROUND" || mode == "HALF_EVEN") return b.unary(U::kRound, x);
  if (mode == "FLOOR") return b.unary(U::kFloor, x);
  if (mode == "CEIL") return b.unary(U::kCeil, x);
  if (mode == "DOWN" || mode == "ROUND_TO_ZERO") return b.unary(U::kTrunc, x);
  const auto by_size = [&](U kind, double shift) {
    return b.mul(b.unary(U::kSign, x),
                 b.unary(kind, b.add(b.unary(U::kAbs, x), make_scalar(shift))));
  };
  if (mode == "UP") return by_size(U::kCeil, 0);
  if (mode == "HALF_UP") return by_size(U::kFloor, 0.5);
  if (mode == "HALF_DOWN") return by_size(U::kCeil, -0.5);
  refuse("it has rounding_mode ", in_quotes(mode));
}

Outputs quant(Call& c) {
  Builder& b = c.build;
  const float bits = c.real("bit_width", 3, 0);
  require(bits >= 1 && bits <= 64, "its bit width is out of range");
  const bool is_signed = c.integer("signed", 1) != 0;
  const float narrow = c.integer("narrow", 0) != 0 ? 1 : 0;
  const float levels = std::exp2(bits);
  const Value scaled = b.add(b.div(c[0], c[1]), c[2]);
  const float low = is_signed ? narrow - levels / 2 : 0;
  const float high = is_signed ? levels / 2 - 1 : levels - 1 - narrow;
  const Value code = bits == 1 && is_signed
                         ? bipolar(b, scaled)
                         : round_to_integer(c, b.unary(U::kClip, scaled, low, high));
  return b.mul(b.sub(code, c[2]), c[1]);
}

// Returns the axis along which the thresholds differ. Without a layout, qonnx takes three axes as
// [N, W, C], and any other number with the channels second.
std::int64_t threshold_axis(Call& c, std::int64_t channels) {
  const std::string layout = c.string("data_layout", "");
  const Shape& shape = c[0].shape;
  if (layout.ends_with('C') || shape.size() == 1) return -1;
  if (!layout.empty() || shape.size() != 3 || shape[2] != channels) return 1;
  if (channels > 1 && shape[1] == channels) {
    c.build.warn(text("has no data_layout, and its thresholds fit two axes of ", shape,
                      "; they go along the last, as in qonnx"));
  }
  return -1;
}

Outputs multi_threshold(Call& c) {
  Builder& b = c.build;
  const Value& thresholds = c.constant(1);
  constexpr std::int64_t kMostThresholds = 255;
  require(thresholds.rank() == 2 && c.has(1) && thresholds.shape[1] <= kMostThresholds,
          "its thresholds have shape ", thresholds.shape);
  const std::int64_t axis = threshold_axis(c, thresholds.shape[0]);
  Value count;
  for (std::int64_t i = 0; i < thresholds.shape[1]; ++i) {
    const Value passed =
        at_least(b, c[0], along_axis(b, b.slice_axis(thresholds, 1, i, 1), c[0], axis));
    count = i == 0 ? passed : b.add(count, passed);
  }
  return b.add(b.mul(count, make_scalar(c.real("out_scale", 1))),
               make_scalar(c.real("out_bias", 0)));
}

}  // namespace

void add_qonnx_operators(Importers& table) {
  table["BipolarQuant"] = [](Call& c) { return c.build.mul(bipolar(c.build, c[0]), c[1]); };
  table["Quant"] = table["IntQuant"] = quant;
  table["MultiThreshold"] = multi_threshold;
}

}  // namespace dabnn::converter
