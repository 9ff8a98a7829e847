// Reads the one EXIF field that changes what a model sees: which way up a photo is. stb_image
// skips all metadata, so without this a portrait from a phone would reach the model on its side.
#pragma once

#include <cstdint>
#include <span>

#include "dabnn/image.h"

namespace dabnn {

// Sets the frame's rotation and mirroring from a JPEG or PNG file's EXIF orientation, if it has a
// sound one. Cameras store the sensor's rows, and say there how the photo was held.
void orient(std::span<const std::uint8_t> file, Frame& frame);

}  // namespace dabnn
