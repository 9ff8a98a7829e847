#include "exif.h"

#include <algorithm>
#include <string_view>

namespace dabnn {
namespace {

using namespace std::string_view_literals;

std::string_view part(std::string_view bytes, std::uint64_t at, std::uint64_t size) {
  if (at > bytes.size()) return {};
  return bytes.substr(at, std::min<std::uint64_t>(size, bytes.size() - at));
}

// Gives 0 beyond the end.
std::uint64_t number(std::string_view bytes, std::uint64_t at, int size, bool big_endian = true) {
  const std::string_view digits = part(bytes, at, size);
  std::uint64_t value = 0;
  for (int i = 0; i < size && std::ssize(digits) == size; ++i)
    value = value << 8 | static_cast<std::uint8_t>(digits[big_endian ? i : size - 1 - i]);
  return value;
}

constexpr std::string_view kExifStart = "Exif\0\0"sv;

std::string_view jpeg_exif(std::string_view file) {
  constexpr std::uint64_t kApp1 = 0xFFE1;
  constexpr std::uint64_t kStartOfScan = 0xFFDA;
  for (std::uint64_t at = 2; number(file, at, 1) == 0xFF && number(file, at, 2) != kStartOfScan;) {
    const std::uint64_t marker = number(file, at, 2);
    const std::uint64_t length = number(file, at + 2, 2);
    const std::string_view segment = part(file, at + 4, length - 2);
    if (marker == kApp1 && segment.starts_with(kExifStart)) return segment;
    at += marker == 0xFFFF ? 1 : 2 + length;  // markers may be padded with 0xFF
  }
  return {};
}

std::string_view png_exif(std::string_view file) {
  for (std::uint64_t at = 8; at < file.size(); at += 12 + number(file, at, 4)) {
    if (part(file, at + 4, 4) == "eXIf") return part(file, at + 8, number(file, at, 4));
  }
  return {};
}

std::uint64_t find_orientation(std::string_view tiff) {
  constexpr std::uint64_t kOrientationTag = 0x0112;
  if (tiff.starts_with(kExifStart)) tiff.remove_prefix(kExifStart.size());
  const bool big = tiff.starts_with("MM");
  const std::uint64_t directory = number(tiff, 4, 4, big);
  for (std::uint64_t i = 0; i < number(tiff, directory, 2, big); ++i) {
    const std::uint64_t entry = directory + 2 + 12 * i;
    if (number(tiff, entry, 2, big) == kOrientationTag) return number(tiff, entry + 8, 2, big);
  }
  return 0;
}

}  // namespace

void orient(std::span<const std::uint8_t> file, Frame& frame) {
  const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
  const std::uint64_t orientation =
      find_orientation(bytes.starts_with("\x89PNG") ? png_exif(bytes) : jpeg_exif(bytes));
  if (orientation < 1 || orientation > 8) return;
  constexpr std::array kRotations{0, 0, 180, 180, 90, 90, 270, 270};
  constexpr std::array kMirrored{false, true, false, true, true, false, true, false};
  frame.rotation = kRotations[orientation - 1];
  frame.mirror = kMirrored[orientation - 1];
}

}  // namespace dabnn
