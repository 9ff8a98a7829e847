#include "binary_base.h"

#include <bit>

#include "unaligned.h"

namespace dabnn {
namespace {

// Adds the classes of one axis to `classes`, and returns each output's.
std::vector<std::size_t> classify(const Extent& extent, std::int64_t size,
                                  std::vector<Range>& classes) {
  std::vector<std::size_t> class_of;
  for (std::int64_t out = 0; out < extent.outputs(size); ++out) {
    const Range inside{static_cast<std::size_t>(extent.taps_before(out, 0)),
                       static_cast<std::size_t>(extent.taps_before(out, size))};
    if (classes.empty() || classes.back() != inside) {
      classes.push_back(inside);
    }
    class_of.push_back(classes.size() - 1);
  }
  return class_of;
}

int count_bits(const std::uint8_t* bytes, std::size_t size) {
  int count = 0;
  for (; size >= 8; size -= 8, bytes += 8)
    count += std::popcount(kernels::load_unaligned<std::uint64_t>(bytes));
  for (; size > 0; --size) count += std::popcount(*bytes++);
  return count;
}

}  // namespace

BinaryBase::BinaryBase(const ConvLayout& layout, std::size_t lanes)
    : window_(layout.window), lanes_(lanes), origin_(layout.kernel->base_origin) {
  const auto ys = classify(window_.y, static_cast<std::int64_t>(layout.height), y_classes_);
  const auto xs = classify(window_.x, static_cast<std::int64_t>(layout.width), x_classes_);
  values_.resize(y_classes_.size() * x_classes_.size() * lanes);
  rows_.reserve(layout.out_pixels());
  for (const std::size_t y : ys) {
    for (const std::size_t x : xs) rows_.push_back((y * x_classes_.size() + x) * lanes);
  }
}

void BinaryBase::describe_channels(const Binarizer& binarizer, Range channels) {
  if (channels == described_) return;
  described_ = channels;
  channels_alike_ = true;
  for (std::size_t c = channels.begin + 1; c < channels.end; ++c) {
    channels_alike_ &= binarizer.offset[c] == binarizer.offset[c - 1] &&
                       binarizer.padding[c] == binarizer.padding[c - 1];
  }
}

void BinaryBase::set(std::size_t lane, const std::uint8_t* taps, std::size_t tap_bytes,
                     const Binarizer& binarizer, Range channels, double constant) {
  describe_channels(binarizer, channels);
  // Starts as if every tap were outside. `gains` is a summed-area table of what being inside adds.
  const std::size_t pitch = window_.x.size + 1;
  std::vector<double> gains((window_.y.size + 1) * pitch);
  for (std::size_t tap = 0; tap < window_.taps(); ++tap, taps += tap_bytes) {
    double inside = 0;
    double outside = 0;
    const auto add = [&](std::size_t channel, double weights) {
      inside += weights * binarizer.offset[channel];
      outside += weights * (binarizer.padding[channel] + 1.0);
    };
    if (channels_alike_) {
      add(channels.begin, 2.0 * count_bits(taps, tap_bytes) - static_cast<double>(channels.size()));
    } else {
      for (std::size_t c = 0; c < channels.size(); ++c) {
        add(channels.begin + c, (taps[c / 8] >> c % 8 & 1) != 0 ? 1 : -1);
      }
    }
    constant += outside;
    const std::size_t at = (tap / window_.x.size + 1) * pitch + tap % window_.x.size + 1;
    gains[at] = inside - outside + gains[at - 1] + gains[at - pitch] - gains[at - pitch - 1];
  }
  for (const Range& y : y_classes_) {
    for (const Range& x : x_classes_) {
      const auto columns = [&](std::size_t row) {
        return gains[row * pitch + x.end] - gains[row * pitch + x.begin];
      };
      const double base = constant + columns(y.end) - columns(y.begin);
      values_[lane] = static_cast<float>(origin_ != 0 ? origin_ - base : base);
      lane += lanes_;
    }
  }
}

}  // namespace dabnn
