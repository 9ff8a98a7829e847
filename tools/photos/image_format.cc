#include "image_format.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "errors.h"

namespace dabnn {
namespace {

using namespace std::string_view_literals;

constexpr std::array kReadableEndings{".png"sv, ".jpg"sv, ".jpeg"sv, ".jfif"sv};
constexpr std::array kOtherEndings{".bmp"sv,  ".gif"sv, ".webp"sv, ".tif"sv, ".heic"sv, ".heif"sv,
                                   ".avif"sv, ".jxl"sv, ".jp2"sv,  ".ppm"sv, ".pgm"sv};

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  const char* format;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "GIF8", "GIF"},
    {8, "WEBP", "WebP"},
    {0, "II*\0"sv, "TIFF"},
    {0, "MM\0*"sv, "TIFF"},
    {0, "II+\0"sv, "TIFF"},
    {4, "ftypavi", "AVIF"},
    {4, "ftyphe", "HEIC"},
    {4, "ftypmif1", "HEIF"},
    {4, "ftyp", "MP4 or QuickTime"},
    {4, "JXL ", "JPEG XL"},
    {0, "\xFF\x0A", "JPEG XL"},
    {4, "jP  ", "JPEG 2000"},
    {0, "\xFF\x4F\xFF\x51", "JPEG 2000"},
    {128, "DICM", "DICOM"},
    {0, "8BPS", "Photoshop"},
    {0, "qoif", "QOI"},
    {0, "v/1\x01", "OpenEXR"},
    {0, "\0\0\1\0"sv, "ICO"},
    {0, "%PDF", "PDF"},
    {0, "<svg", "SVG"},
    {0, "<?xml", "SVG or other XML"},
    {0, "\x93NUMPY", "NumPy"},
    {0, "version https://git-lfs", "Git LFS pointer"},
    {0, "BM", "BMP"},
    {0, "P1", "PBM"},
    {0, "P4", "PBM"},
    {0, "P2", "PGM"},
    {0, "P5", "PGM"},
    {0, "P3", "PPM"},
    {0, "P6", "PPM"},
});

std::string lower_case(std::string_view mixed) {
  std::string lower;
  for (const unsigned char byte : mixed) lower += static_cast<char>(std::tolower(byte));
  return lower;
}

}  // namespace

bool has_readable_ending(std::string_view path) {
  const std::string lower = lower_case(path);
  return std::ranges::any_of(kReadableEndings, [&](auto each) { return lower.ends_with(each); });
}

bool mentions_image_file(std::string_view line) {
  const std::string lower = lower_case(line);
  const auto is_there = [&](auto ending) { return lower.find(ending) != std::string::npos; };
  return std::ranges::any_of(kReadableEndings, is_there) ||
         std::ranges::any_of(kOtherEndings, is_there);
}

Status explain_unreadable(std::span<const std::uint8_t> file) {
  const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
  if (bytes.empty()) return invalid_argument("the file is empty, not a PNG or JPEG image");
  if (bytes.starts_with("\x89PNG"))
    return invalid_argument("the PNG image's header is damaged, or gives a size that is too large");
  if (bytes.starts_with("\xFF\xD8")) {
    return invalid_argument(
        "the JPEG image is 12-bit, lossless or arithmetic-coded, which can't be read, or its "
        "header is damaged or gives a size that is too large");
  }
  for (const auto& [offset, signature, format] : kSignatures) {
    if (bytes.substr(std::min(offset, bytes.size())).starts_with(signature))
      return invalid_argument("this is not a PNG or JPEG image: its format is ", format);
  }
  return invalid_argument("this is not a PNG or JPEG image");
}

}  // namespace dabnn
