#include "packed_features.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "bits.h"

namespace dabnn::train {
namespace {

constexpr std::size_t kMostLevels = 256;

// Powers of two, so that no index straddles two bytes.
unsigned index_bits(std::size_t levels) {
  unsigned bits = 1;
  while ((std::size_t{1} << bits) < levels) bits *= 2;
  return bits;
}

// The different values in rising order, or none if there are too many.
std::vector<float> find_palette(std::span<const float> values) {
  std::vector<float> palette;
  for (const float x : values) {
    const auto place = std::ranges::lower_bound(palette, x);
    if (place != palette.end() && *place == x) continue;
    if (palette.size() == kMostLevels) return {};
    palette.insert(place, x);
  }
  return palette;
}

// With the width a constant, the inner loop unrolls. Training spends much of its time here.
template <unsigned kBits>
void look_up(const std::uint8_t* indices, const float* palette, std::span<float> values) {
  constexpr unsigned kPerByte = 8 / kBits;
  const auto entry = [&](unsigned byte, std::size_t place) {
    return palette[(byte >> (place * kBits)) & ((1U << kBits) - 1)];
  };
  std::size_t i = 0;
  for (; i + kPerByte <= values.size(); i += kPerByte) {
    const unsigned byte = *indices++;
    for (unsigned k = 0; k < kPerByte; ++k) values[i + k] = entry(byte, k);
  }
  for (; i < values.size(); ++i) values[i] = entry(*indices, i % kPerByte);
}

}  // namespace

PackedFeatures::PackedFeatures(std::span<const float> values) {
  const std::vector<float> palette = find_palette(values);
  const unsigned bits = index_bits(palette.size());
  const std::size_t palette_bytes = palette.size() * sizeof(float);
  const std::size_t packed_bytes = palette_bytes + bytes_for_bits(values.size() * bits);
  if (palette.empty() || packed_bytes >= values.size_bytes()) {
    bytes_.resize(values.size_bytes());
    std::memcpy(bytes_.data(), values.data(), values.size_bytes());
    return;
  }
  levels_ = static_cast<std::uint16_t>(palette.size());
  bytes_.resize(packed_bytes);
  std::memcpy(bytes_.data(), palette.data(), palette_bytes);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto index = std::ranges::lower_bound(palette, values[i]) - palette.begin();
    bytes_[palette_bytes + i * bits / 8] |= index << (i * bits % 8);
  }
}

void PackedFeatures::unpack(std::span<float> values) const {
  if (levels_ == 0) {
    std::memcpy(values.data(), bytes_.data(), values.size_bytes());
    return;
  }
  std::array<float, kMostLevels> palette;
  std::memcpy(palette.data(), bytes_.data(), levels_ * sizeof(float));
  const std::uint8_t* indices = bytes_.data() + levels_ * sizeof(float);
  switch (index_bits(levels_)) {
    case 1:
      return look_up<1>(indices, palette.data(), values);
    case 2:
      return look_up<2>(indices, palette.data(), values);
    case 4:
      return look_up<4>(indices, palette.data(), values);
    default:
      return look_up<8>(indices, palette.data(), values);
  }
}

}  // namespace dabnn::train
