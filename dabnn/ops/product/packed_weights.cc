#include "product/packed_weights.h"

#include <functional>

#include "bits.h"

namespace dabnn {
namespace {

bool all_equal(const std::vector<float>& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

bool corrects_padding(const Product& product) {
  return product.kernel_input() == Element::kBit && product.window.has_padding();
}

// The file's weights, if their layout is the plain one already.
const std::uint8_t* plain_in_file(const Conv& conv, const Product& product) {
  const Element element = product.kernel_weights();
  if (element == Element::kFloat) {
    const bool floats = conv.weight_type == WeightType::kFloat;
    return floats ? reinterpret_cast<const std::uint8_t*>(conv.float_weights.data()) : nullptr;
  }
  const bool whole_bytes = element != Element::kBit || product.filter.channels % 8 == 0;
  return whole_bytes ? conv.packed_weights.data() : nullptr;
}

}  // namespace

std::vector<std::uint8_t> filter_of_ones(const Product& product) {
  std::vector<std::uint8_t> tap(product.filter.channels, 1);
  if (product.kernel_weights() == Element::kBit) tap = pack_flags(tap);
  std::vector<std::uint8_t> filter(product.filter.taps() * tap.size());
  for (std::size_t i = 0; i < filter.size(); ++i) filter[i] = tap[i % tap.size()];
  return filter;
}

void read_plain_filter(const Conv& conv, const Product& product, std::size_t index,
                       std::uint8_t* taps) {
  const std::size_t channels = product.filter.channels;
  const std::size_t count = product.filter.taps() * channels;
  const std::size_t first = index * count;
  if (const std::uint8_t* plain = plain_in_file(conv, product)) {
    const std::size_t bytes = product.filter.taps() * product.tap_bytes();
    std::memcpy(taps, plain + index * bytes, bytes);
  } else if (product.kernel_weights() == Element::kBit) {
    for (std::size_t at = 0; at < count; at += channels, taps += product.tap_bytes()) {
      copy_bits(conv.packed_weights.data(), first + at, channels, taps);
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      store_unaligned(taps + i * sizeof(float), conv.offset_weight(index, first + i));
    }
  }
}

// No product here overflows: each is a filter bank's size times a block's.
std::uint64_t PackedWeights::bytes(const Product& product) {
  const std::uint64_t blocks = std::uint64_t{product.groups} * group_blocks(product);
  const std::uint64_t terms = 2 + (corrects_padding(product) ? product.filter.taps() : 0);
  // One more block's worth is for the plain filters on their way in.
  const std::uint64_t plain_bytes = std::uint64_t{product.filter.taps()} * product.tap_bytes();
  return blocks * (product.block_bytes + product.tile.filters * terms * sizeof(double)) +
         std::min(product.tile.filters, product.group_filters) * plain_bytes;
}

PackedWeights::PackedWeights(const Conv& conv, const Product& product)
    : blocks_(product.groups * group_blocks(product) * product.block_bytes) {
  const std::size_t tile = product.tile.filters;
  const std::size_t lanes = product.groups * group_blocks(product) * tile;
  if (product.kernel_input() != Element::kFloat) addends_.resize(lanes);
  if (corrects_padding(product)) padding_terms_.resize(lanes * product.filter.taps());
  if (conv.binarizer) {
    channels_alike_ = all_equal(conv.binarizer->offset) && all_equal(conv.binarizer->padding);
  }
  std::vector<std::uint8_t> ones;
  if (product.has_offsets) {
    ones = filter_of_ones(product);
    offsets_ = conv.weight_offset;
    offsets_.resize(offsets_.size() + kernels::kChannelSlack);
  }

  const std::size_t filter_bytes = product.filter.taps() * product.tap_bytes();
  const std::uint8_t* in_file = plain_in_file(conv, product);
  std::vector<std::uint8_t> copies(
      in_file != nullptr ? 0 : std::min(tile, product.group_filters) * filter_bytes);
  for (std::size_t group = 0; group < product.groups; ++group) {
    for (std::size_t block = 0; block < product.blocks_per_group(); ++block) {
      const std::size_t first = group * product.group_filters + block * tile;
      const std::size_t count = std::min(tile, product.group_filters - block * tile);
      for (std::size_t f = 0; in_file == nullptr && f < count; ++f) {
        read_plain_filter(conv, product, first + f, &copies[f * filter_bytes]);
      }
      const std::uint8_t* data =
          in_file != nullptr ? in_file + first * filter_bytes : copies.data();
      add_block(conv, product, {data, count, filter_bytes}, group, block);
    }
    if (product.has_offsets) {
      add_block(conv, product, {ones.data(), 1}, group, product.blocks_per_group());
    }
  }
}

void PackedWeights::add_block(const Conv& conv, const Product& product,
                              const kernels::PlainFilters& filters, std::size_t group,
                              std::size_t block) {
  const std::size_t tile = product.tile.filters;
  const std::size_t index = group * group_blocks(product) + block;
  std::vector<std::int32_t> constants(tile);
  product.kernel->pack_block(product.filter, filters, blocks_.data() + index * product.block_bytes,
                             constants.data());
  for (std::size_t f = 0; !addends_.empty() && f < filters.count; ++f) {
    const std::size_t lane = index * tile + f;
    const std::uint8_t* taps = filters.data + f * filters.filter_stride;
    addends_[lane] = constants[f];
    if (conv.binarizer) {
      const std::size_t channel = product.depthwise ? lane : group * product.group_inputs;
      add_levels(*conv.binarizer, product, taps, channel, lane);
      continue;
    }
    std::int64_t sum = 0;
    for (std::size_t i = 0, count = product.filter.taps() * product.tap_bytes(); i < count; ++i) {
      sum += static_cast<std::int8_t>(taps[i]);
    }
    const int stored_zero =
        product.zero_point + (product.input.element == Element::kUInt8 ? 128 : 0);
    addends_[lane] -= static_cast<double>(stored_zero * sum);
  }
}

void PackedWeights::add_levels(const Binarizer& binarizer, const Product& product,
                               const std::uint8_t* taps, std::size_t first_channel,
                               std::size_t lane) {
  const std::size_t channels = product.filter.channels;
  const std::size_t tap_count = product.filter.taps();
  const std::size_t tap_bytes = product.tap_bytes();
  for (std::size_t tap = 0; tap < tap_count; ++tap, taps += tap_bytes) {
    double inside = 0;
    double outside = 0;
    const auto add = [&](std::size_t channel, double weights) {
      inside += weights * binarizer.offset[channel];
      outside += weights * (binarizer.padding[channel] + 1.0);  // the kernel has counted -1
    };
    if (channels_alike_) {
      add(0, 2 * static_cast<double>(count_bits(taps, tap_bytes)) - static_cast<double>(channels));
    } else {
      for (std::size_t c = 0; c < channels; ++c) {
        add(first_channel + c, (taps[c / 8] >> c % 8 & 1) != 0 ? 1 : -1);
      }
    }
    addends_[lane] += inside;
    if (!padding_terms_.empty()) padding_terms_[lane * tap_count + tap] = outside - inside;
  }
}

}  // namespace dabnn
