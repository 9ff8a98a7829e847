#include "filters.h"

#include <bit>

#include "bits.h"
#include "unaligned.h"

namespace dabnn {
namespace {

using kernels::Arithmetic;
using kernels::load_unaligned;
using kernels::store_unaligned;

// Lays one filter out like the input that it meets: tap after tap, `pixel_bytes` each.
void read_filter(const Conv& conv, const ConvLayout& layout, std::size_t output,
                 std::uint8_t* taps) {
  const std::size_t count = layout.window.taps() * layout.group_inputs;
  const std::size_t first = output * count;
  if (layout.is(Arithmetic::kBinary)) {
    for (std::size_t at = 0; at < count; at += layout.group_inputs, taps += layout.pixel_bytes) {
      copy_bits(conv.packed_weights.data(), first + at, layout.group_inputs, taps);
    }
  } else if (layout.is(Arithmetic::kInt8)) {
    std::memcpy(taps, &conv.packed_weights[first], count);
  } else if (conv.weight_type == WeightType::kFloat) {
    std::memcpy(taps, &conv.float_weights[first], count * sizeof(float));
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      store_unaligned(taps + i * sizeof(float), conv.offset_weight(output, first + i));
    }
  }
}

void make_ones(const ConvLayout& layout, std::vector<std::uint8_t>& taps) {
  const std::vector<std::uint8_t> ones(layout.group_inputs, 1);
  const auto tap = layout.is(Arithmetic::kBinary) ? pack_flags(ones) : ones;
  for (std::size_t i = 0; i < taps.size(); ++i) taps[i] = tap[i % tap.size()];
}

}  // namespace

Filters::Filters(const Conv& conv, const ConvLayout& layout, std::uint8_t flip)
    : binary_(layout.format == InputFormat::kBits),
      tile_channels_(layout.kernel->tile_channels),
      blocks_per_group_(layout.blocks_per_group()) {
  const bool sums_windows = !conv.weight_offset.empty() &&
                            (layout.is(Arithmetic::kBinary) || layout.is(Arithmetic::kInt8));
  if (sums_windows) {
    offsets_ = conv.weight_offset;
    offsets_.resize(offsets_.size() + kernels::kChannelSlack);
    ++blocks_per_group_;
  }
  blocks_ = layout.groups * blocks_per_group_;
  const std::size_t lane_bits = layout.depthwise ? (binary_ ? 1 : 32) : 8 * layout.step_bytes;
  block_bytes_ = layout.steps() * (tile_channels_ * lane_bits / 8);
  weights_ = AlignedBytes(bytes());
  if (binary_) binary_base_ = BinaryBase(layout, blocks_ * tile_channels_);
  if (conv.quantizer && !layout.depthwise) {
    int_base_.resize(blocks_ * tile_channels_);
    input_zero_ = conv.quantizer->zero_point + flip;
  }

  if (layout.depthwise) {
    for (std::size_t c = 0; c < layout.group_outputs; ++c) add_depthwise(conv, layout, c);
    return;
  }
  std::vector<std::uint8_t> taps(layout.window.taps() * layout.pixel_bytes);
  for (std::size_t group = 0; group < layout.groups; ++group) {
    for (std::size_t i = 0; i < layout.group_outputs; ++i) {
      read_filter(conv, layout, group * layout.group_outputs + i, taps.data());
      add(conv, layout, group, i, taps);
    }
    if (!sums_windows) continue;
    make_ones(layout, taps);
    add(conv, layout, group, (blocks_per_group_ - 1) * tile_channels_, taps);
  }
}

std::uint8_t* Filters::first_step(const ConvLayout& layout, std::size_t lane) const {
  const std::size_t lane_bytes = binary_ ? 4 : layout.step_bytes;
  return weights_.data() + lane / tile_channels_ * block_bytes_ +
         lane % tile_channels_ * lane_bytes;
}

void Filters::add_depthwise(const Conv& conv, const ConvLayout& layout, std::size_t channel) {
  std::uint8_t* block = weights_.data() + channel / tile_channels_ * block_bytes_;
  std::vector<std::uint8_t> signs(layout.window.taps());
  for (std::size_t tap = 0; tap < signs.size(); ++tap) {
    const float weight = conv.offset_weight(channel, channel * signs.size() + tap);
    const std::size_t at = tap * tile_channels_ + channel % tile_channels_;
    if (binary_) {
      signs[tap] = weight > 0 ? 1 : 0;
      block[at / 8] |= signs[tap] << at % 8;
    } else {
      store_unaligned(block + at * sizeof(float), weight);
    }
  }
  if (!conv.binarizer) return;
  binary_base_.set(channel, signs.data(), 1, *conv.binarizer, {channel, channel + 1},
                   static_cast<double>(signs.size()));
}

void Filters::add(const Conv& conv, const ConvLayout& layout, std::size_t group, std::size_t index,
                  const std::vector<std::uint8_t>& taps) {
  const std::size_t lane = group * blocks_per_group_ * tile_channels_ + index;
  const std::size_t segment_bytes = layout.segment_taps * layout.pixel_bytes;
  std::uint8_t* out = first_step(layout, lane);
  std::vector<std::uint8_t> segment(layout.segment_steps * layout.step_bytes);
  double unlike_pairs = 0;
  for (std::size_t first = 0; first < taps.size(); first += segment_bytes) {
    std::memcpy(segment.data(), &taps[first], segment_bytes);
    for (std::size_t at = 0; at < segment.size(); at += layout.step_bytes) {
      if (binary_) {
        const auto w2 = load_unaligned<std::uint32_t>(&segment[at]);
        const auto w1 = load_unaligned<std::uint32_t>(&segment[at + 4]);
        store_unaligned(out, w1);
        store_unaligned(out + 4 * tile_channels_, ~(w1 ^ w2));
        unlike_pairs += std::popcount(w1 ^ w2);
      } else if (layout.step_bytes == 4) {
        std::memcpy(out, &segment[at], 4);  // a fixed size, so that it is no call
      } else {
        std::memcpy(out, &segment[at], layout.step_bytes);
      }
      out += tile_channels_ * layout.step_bytes;
    }
  }
  if (conv.binarizer) {
    const Range channels{group * layout.group_inputs, (group + 1) * layout.group_inputs};
    const auto products = static_cast<double>(layout.window.taps() * layout.group_inputs);
    binary_base_.set(lane, taps.data(), layout.pixel_bytes, *conv.binarizer, channels,
                     products - 2 * unlike_pairs);
  } else if (conv.quantizer) {
    std::int64_t sum = 0;
    for (const std::uint8_t byte : taps) sum += static_cast<std::int8_t>(byte);
    int_base_[lane] = static_cast<std::int32_t>(-input_zero_ * sum);
  }
}

void Filters::read_back(const ConvLayout& layout, std::size_t index, std::uint8_t* taps) const {
  const std::size_t segment_bytes = layout.segment_taps * layout.pixel_bytes;
  const std::uint8_t* step = first_step(layout, index);
  for (std::size_t segment = 0; segment < layout.segments(); ++segment, taps += segment_bytes) {
    for (std::size_t at = 0; at < segment_bytes; at += layout.step_bytes) {
      std::uint64_t word = 0;
      if (binary_) {
        const auto w1 = load_unaligned<std::uint32_t>(step);
        word = std::uint64_t{w1} << 32 |
               ~(w1 ^ load_unaligned<std::uint32_t>(step + 4 * tile_channels_));
      }
      std::memcpy(taps + at, binary_ ? static_cast<const void*>(&word) : step,
                  std::min(layout.step_bytes, segment_bytes - at));
      step += tile_channels_ * layout.step_bytes;
    }
  }
}

void Filters::select(std::size_t group, std::size_t block, std::size_t first_pixel,
                     kernels::ConvTask& task) const {
  const std::size_t index = group * blocks_per_group_ + block;
  task.weights = weights_.data() + index * block_bytes_;
  if (!int_base_.empty()) task.int_base = &int_base_[index * tile_channels_];
  if (binary_) {
    task.base = binary_base_.values() + index * tile_channels_;
    task.base_rows = binary_base_.rows() + first_pixel;
  }
}

}  // namespace dabnn
