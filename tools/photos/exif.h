#pragma once

#include <cstdint>
#include <span>

#include "dabnn/image.h"

namespace dabnn {

// Sets the frame's rotation and mirroring from a JPEG or PNG file's EXIF orientation, if it has a
// sound one. Cameras store the sensor's rows, and say there how the photo was held.
void orient(std::span<const std::uint8_t> file, Frame& frame);

}  // namespace dabnn
