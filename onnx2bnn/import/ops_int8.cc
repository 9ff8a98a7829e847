// Quantized tensors stay floats here. A look-up stands for their rounding, and a grid notes where
// their values lie, so that a later pass can run the layers between them on integers.
#include <numeric>

#include "import/call.h"
#include "import/data_types.h"

namespace dabnn::converter {
namespace {

Value zero_of(ElementType type) { return with_type(make_scalar(0), type); }

// What to subtract from a code of this type to bring it into int8.
double shift_of(ElementType type) { return type == ElementType::kUInt8 ? 128 : 0; }

bool is_byte(ElementType type) { return type == ElementType::kUInt8 || type == ElementType::kInt8; }

Value quantize(Builder& b, const Value& x, const Value& scale, const Value& zero,
               std::int64_t axis) {
  require(is_byte(zero.type), "it quantizes to a type other than int8 and uint8");
  const double shift = shift_of(zero.type);
  const auto is_scalar = [](const Value& v) { return v.is_constant() && v.constant->size() == 1; };
  if (!x.is_constant() && is_scalar(scale) && is_scalar(zero)) {
    Lookup codes{{static_cast<float>(scale.constant->front()),
                  static_cast<std::int32_t>(zero.constant->front() - shift)},
                 std::vector<float>(Lookup::kEntries)};
    std::iota(codes.entries.begin(), codes.entries.end(), shift - 128);
    return b.elementwise(codes, {x}, zero.type);
  }
  const Value steps = b.unary(UnaryKind::kRound, b.div(x, along_axis(b, scale, x, axis)));
  const auto least = static_cast<float>(shift - 128);
  return with_type(
      b.unary(UnaryKind::kClip, b.add(steps, along_axis(b, zero, x, axis)), least, least + 255),
      zero.type);
}

Value dequantize(Builder& b, const Value& q, const Value& scale, const Value& zero,
                 std::int64_t axis) {
  Value x = b.mul(b.sub(q, along_axis(b, zero, q, axis)), along_axis(b, scale, q, axis));
  if (is_byte(q.type) && scale.is_constant() && zero.is_constant()) {
    Grid grid{*scale.constant, *zero.constant};
    for (double& zero_point : grid.zero_points) zero_point -= shift_of(q.type);
    x.grid = std::make_shared<const Grid>(std::move(grid));
  }
  return x;
}

Value optional_zero(const Call& c, std::size_t index, ElementType type) {
  return c.has(index) ? c[index] : zero_of(type);
}

Outputs quantize_linear(Call& c) {
  require(c.integer("block_size", 0) == 0, "it quantizes in blocks");
  const std::int64_t declared = c.integer("output_dtype", 0);
  const auto type = declared == 0
                        ? ElementType::kUInt8
                        : element_type_from_onnx(declared).value_or(ElementType::kFloat32);
  require(is_byte(type), "it quantizes to ", data_type_name(declared), ", not int8 or uint8");
  return quantize(c.build, c[0], c[1], optional_zero(c, 2, type), c.integer("axis", 1));
}

Outputs dequantize_linear(Call& c) {
  require(c.integer("block_size", 0) == 0, "it is quantized in blocks");
  return dequantize(c.build, c[0], c[1], optional_zero(c, 2, c[0].type), c.integer("axis", 1));
}

// The operator forms are the float operator between dequantized operands. Filters run along
// `filter_axis` of the weights.
void add_operator_forms(Importers& table, const std::string& name, std::int64_t filter_axis) {
  const auto product = table.at(name);
  const std::int64_t input_axis = filter_axis == 0 ? 1 : -2;
  table["QLinear" + name] = [=](Call& c) {
    Builder& b = c.build;
    std::vector<std::optional<Value>> inputs{dequantize(b, c[0], c[1], c[2], input_axis),
                                             dequantize(b, c[3], c[4], c[5], filter_axis)};
    if (c.has(8)) inputs.emplace_back(b.mul(c[8], b.mul(c[1], c[4])));
    Call inner = c.with_inputs(std::move(inputs));
    return quantize(b, product(inner).values[0], c[6], c[7], input_axis);
  };
  table[name + "Integer"] = [=](Call& c) {
    const auto operand = [&](std::size_t i, std::int64_t axis) {
      return dequantize(c.build, c[i], make_scalar(1), optional_zero(c, i + 2, c[i].type), axis);
    };
    Call inner = c.with_inputs({operand(0, input_axis), operand(1, filter_axis)});
    return with_type(product(inner).values[0], ElementType::kInt32);
  };
}

}  // namespace

void add_int8_operators(Importers& table) {
  table["QuantizeLinear"] = quantize_linear;
  table["DequantizeLinear"] = dequantize_linear;
  add_operator_forms(table, "Conv", 0);
  add_operator_forms(table, "MatMul", -1);
}

}  // namespace dabnn::converter
