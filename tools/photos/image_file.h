// Decodes a photo into the `Frame` that the library's `prepare_input` takes. The library decodes no
// files itself, so stb_image is linked into the commands alone.
#pragma once

#include <memory>
#include <string>

#include "dabnn/image.h"

namespace dabnn {

struct DecodedImage {
  std::shared_ptr<std::uint8_t> pixels;
  Frame frame;  // of those pixels, turned as the file's EXIF data says
};

// Reads a PNG or JPEG file of any depth and colour type. Alpha is dropped.
Result<DecodedImage> read_image(const std::string& path, const Limits& limits = {});

}  // namespace dabnn
