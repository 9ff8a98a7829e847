#include "input_shapes.h"

#include <algorithm>

#include "refusal.h"

namespace dabnn::converter {
namespace {

const Shape* given_shape(const OnnxInput& input, const std::map<std::string, Shape>& given) {
  const auto found = given.contains(input.name) ? given.find(input.name) : given.find("");
  return found == given.end() ? nullptr : &found->second;
}

// Checks `shape` against the declared one, and notes if it changes a fixed batch.
bool changes_batch(const OnnxInput& input, const Shape& shape, InputShapes& result) {
  if (!input.shape) return false;
  const Shape& declared = *input.shape;
  bool agrees = declared.size() == shape.size();
  for (std::size_t axis = 1; agrees && axis < shape.size(); ++axis)
    agrees = declared[axis] < 0 || declared[axis] == shape[axis];
  require(agrees, "--input-shape gives ", shape, ", but input ", in_quotes(input.name),
          " has shape ", declared, ", where only -1 is free, and the batch");
  if (shape.empty() || declared[0] < 0 || declared[0] == shape[0]) return false;
  require(
      !result.exported_batch || (result.exported_batch == declared[0] && result.batch == shape[0]),
      "--input-shape changes the batch of input ", in_quotes(input.name),
      " differently from an earlier input's");
  result.exported_batch = declared[0];
  result.batch = shape[0];
  return true;
}

// Returns the flag that the input needs, with a question mark for each size to fill in.
std::string missing_flag(const OnnxInput& input) {
  std::string sizes = input.shape ? "" : "?,...";
  for (const std::int64_t size : input.shape.value_or(Shape{})) {
    sizes += sizes.empty() ? text(std::abs(size)) : size > 0 ? text(",", size) : ",?";
  }
  return text(" --input-shape ", input.name, "=", sizes);
}

bool has_fixed_samples(const Shape& shape) {
  return shape.empty() || std::all_of(shape.begin() + 1, shape.end(), [](auto n) { return n > 0; });
}

}  // namespace

std::vector<Shape> InputShapes::at_batch(std::int64_t size) const {
  std::vector<Shape> result = shapes;
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (is_batched[i]) result[i][0] = size;
  }
  return result;
}

InputShapes resolve_shapes(const OnnxModel& model, const std::map<std::string, Shape>& given) {
  for (const auto& [name, unused] : given) {
    require(!name.empty() || model.inputs.size() == 1,
            "the model has several inputs, so --input-shape needs NAME=");
    require(name.empty() || std::ranges::count(model.inputs, name, &OnnxInput::name) > 0,
            "--input-shape names ", in_quotes(name), ", which is not an input of the model");
  }
  InputShapes result;
  std::string missing;
  for (const OnnxInput& input : model.inputs) {
    const Shape* shape = given_shape(input, given);
    if (shape == nullptr && !(input.shape && has_fixed_samples(*input.shape)))
      missing += missing_flag(input);
    result.shapes.push_back(shape != nullptr ? *shape : input.shape.value_or(Shape{}));
    result.is_batched.push_back(shape != nullptr && changes_batch(input, *shape, result));
  }
  require(missing.empty(), "the model has dynamic sizes; give a number for each ? in", missing);

  // The inputs that no flag names share the batch, if theirs is dynamic or was the same.
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    const Shape& shape = result.shapes[i];
    if (given_shape(model.inputs[i], given) == nullptr && !shape.empty())
      result.is_batched[i] = shape[0] < 0 || shape[0] == result.exported_batch;
  }
  result.shapes = result.at_batch(result.batch);
  return result;
}

}  // namespace dabnn::converter
