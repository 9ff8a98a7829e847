#include "image_layout.h"

#include <algorithm>
#include <cmath>

#include "errors.h"

namespace dabnn {

std::optional<ImageLayout> find_image_layout(Shape shape) {
  if (!check_limits(shape).ok() || element_count(shape) == 0) return std::nullopt;
  if (shape.size() == 4 && shape[0] == 1) shape.erase(shape.begin());
  // [1, N] is a list of features.
  if (shape.size() == 2 && shape[0] > 1) shape.push_back(1);
  if (shape.size() != 3) return std::nullopt;
  const auto size = [&](int axis) { return static_cast<std::size_t>(shape[axis]); };
  if (size(0) == 1 || size(0) == 3) return ImageLayout{size(1), size(2), size(0), true};
  if (size(2) == 1 || size(2) == 3) return ImageLayout{size(0), size(1), size(2), false};
  return std::nullopt;
}

Result<ImageLayout> image_layout_of(const std::string& input_name, const Shape& shape) {
  if (const auto layout = find_image_layout(shape)) return *layout;
  return invalid_argument("input ", in_quotes(input_name), " has shape ", shape,
                          ", which is not one image of 1 or 3 channels");
}

Status check_preprocessing(const Preprocessing& preprocessing) {
  if (!std::ranges::all_of(preprocessing.mean, [](float x) { return std::isfinite(x); }))
    return invalid_argument("the preprocessing has a mean that is not finite");
  if (!std::ranges::all_of(preprocessing.deviation, [](float x) { return std::isnormal(x); }))
    return invalid_argument("the preprocessing has a deviation that is 0 or not finite");
  if (preprocessing.crop > 0 && preprocessing.crop <= 1) return {};
  return invalid_argument("the preprocessing's crop must be above 0 and at most 1");
}

}  // namespace dabnn
