// Which shapes hold one image.
#pragma once

#include <optional>

#include "dabnn/image.h"
#include "shape.h"

namespace dabnn {

struct ImageLayout {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 1;
  bool channels_first = false;
};

// Takes [H, W], and [C, H, W] or [H, W, C] with 1 or 3 channels, the last two after a batch of 1 or
// none. Where both orders would fit, the channels are first, as in ONNX.
std::optional<ImageLayout> find_image_layout(Shape shape);

// The same for a model's input, with a message that says what is needed.
Result<ImageLayout> image_layout_of(const std::string& input_name, const Shape& shape);

Status check_preprocessing(const Preprocessing& preprocessing);

}  // namespace dabnn
