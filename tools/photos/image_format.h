// Tells image formats apart, by a file's name or its first bytes. Only PNG and JPEG are decoded,
// but phones and browsers save others, often under the ending .jpg, and a refusal should say which.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "dabnn/status.h"

namespace dabnn {

// Whether a path ends as PNG and JPEG files do, in either case.
bool has_readable_ending(std::string_view path);

// Whether the text holds the ending of an image file of any format.
bool mentions_image_file(std::string_view line);

// Says what a file is whose header the decoder refused.
Status explain_unreadable(std::span<const std::uint8_t> file);

}  // namespace dabnn
