#include "image_file.h"

#include "exif.h"
#include "file.h"
#include "image_format.h"
#include "memory_budget.h"

#define STB_IMAGE_STATIC
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#if !defined(__clang_analyzer__)
#define STB_IMAGE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>

namespace dabnn {
namespace {

Result<DecodedImage> decode(const std::vector<std::uint8_t>& bytes, const Limits& limits) {
  const auto size = static_cast<int>(bytes.size());
  Frame frame;
  int channels = 0;
  if (stbi_info_from_memory(bytes.data(), size, &frame.width, &frame.height, &channels) == 0) {
    return explain_unreadable(bytes);
  }
  const std::uint64_t count = static_cast<std::uint64_t>(frame.width) * frame.height;
  DABNN_RETURN_IF_ERROR(check_image_size(count, limits));
  const int wanted = channels < 3 ? 1 : 3;
  const std::shared_ptr<std::uint8_t> pixels(
      stbi_load_from_memory(bytes.data(), size, &frame.width, &frame.height, &channels, wanted),
      stbi_image_free);
  if (pixels == nullptr) {
    const char* reason = stbi_failure_reason();
    return invalid_argument("the image is truncated or damaged (", reason != nullptr ? reason : "",
                            ")");
  }
  frame.data = pixels.get();
  frame.size = static_cast<std::size_t>(count * wanted);
  frame.format = wanted == 1 ? PixelFormat::kGray : PixelFormat::kRgb;
  orient(bytes, frame);
  return DecodedImage{pixels, frame};
}

}  // namespace

Result<DecodedImage> read_image(const std::string& path, const Limits& limits) {
  DABNN_ASSIGN_OR_RETURN(const auto bytes, read_file(path, Limits().file_bytes));
  auto image = decode(bytes, limits);
  if (!image.ok()) return within(path, image.status());
  return image;
}

}  // namespace dabnn
