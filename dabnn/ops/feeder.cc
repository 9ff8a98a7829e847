#include "feeder.h"

#include <numeric>

#include "aligned_bytes.h"
#include "bits.h"

namespace dabnn {

using kernels::Arithmetic;

Feeder::Feeder(const ConvLayout& layout, const Conv& conv, std::uint8_t flip)
    : layout_(layout),
      flip_(flip),
      zero_point_(conv.quantizer ? conv.quantizer->zero_point : 0),
      pairs_(layout.is(Arithmetic::kBinary)),
      padded_width_(layout.window.x.padded(static_cast<std::int64_t>(layout.width))),
      positions_are_outputs_(pairs_ && layout.segment_taps > 1),
      row_positions_(positions_are_outputs_ ? layout.out_width : padded_width_) {
  position_bytes_ = layout.staged ? layout.pixel_bytes : layout.source_stride;
  if (pairs_) position_bytes_ = layout.segment_steps * layout.step_bytes * layout.kernel->copies;
  plan_band();
  plan_runs();
}

std::size_t Feeder::input_rows(std::size_t output_rows) const {
  return (output_rows - 1) * layout_.window.y.stride + layout_.window.y.span();
}

std::size_t Feeder::bytes_per_pixel() const {
  const std::size_t columns = positions_are_outputs_ ? 1 : layout_.window.x.stride;
  return position_bytes_ * columns * layout_.window.y.stride;
}

void Feeder::plan_band() {
  // With a block of filters, that fits a 32 KB L1. Fewer rows than kLeastRows would be mostly halo.
  constexpr std::uint64_t kBandBytes = 22 * 1024;
  constexpr std::size_t kLeastRows = 4;
  constexpr std::size_t kMostPixels = 1024;
  const std::uint64_t row_bytes = std::uint64_t{row_positions_} * position_bytes_;
  const std::size_t tile = layout_.kernel->tile_pixels;
  const std::size_t whole_tiles = tile / std::gcd(tile, layout_.out_width);
  const bool copies = layout_.staged || pairs_;
  const auto fits = [&](std::size_t rows) {
    return rows * layout_.out_width <= kMostPixels &&
           (!copies || input_rows(rows) * row_bytes <= kBandBytes);
  };
  band_rows_ = layout_.out_width > kMostPixels ? 1 : round_up(kLeastRows, whole_tiles);
  while (band_rows_ < layout_.out_height && fits(band_rows_ + whole_tiles))
    band_rows_ += whole_tiles;
  if (band_rows_ > layout_.out_height || fits(layout_.out_height)) band_rows_ = layout_.out_height;

  // A band that starts within a row ends in one more.
  const std::size_t most_rows = std::min(band_rows_ + 1, layout_.out_height);
  const std::size_t column_step = positions_are_outputs_ ? 1 : layout_.window.x.stride;
  for (std::size_t y = 0; y < most_rows; ++y) {
    for (std::size_t x = 0; x < layout_.out_width; ++x) {
      positions_.push_back(y * layout_.window.y.stride * row_positions_ + x * column_step);
    }
  }

  const auto reserve = [this](std::uint64_t bytes) {
    const auto start = static_cast<std::size_t>(scratch_bytes_);
    scratch_bytes_ += round_up<std::uint64_t>(bytes, kCacheLine);
    return start;
  };
  const std::uint64_t rows = most_input_rows_ = input_rows(most_rows);
  // The last pixel's last step or block may reach past its channels.
  const std::size_t slack = sizeof(float) * layout_.kernel->tile_channels;
  if (layout_.staged) reserve(rows * padded_width_ * layout_.pixel_bytes + slack);
  if (pairs_) {
    paired_at_ = reserve(rows * row_bytes);
    counts_at_ = reserve(rows * row_positions_ * sizeof(std::int32_t));
    terms_at_ = reserve(rows * row_positions_ * sizeof(float));
  }
}

void Feeder::plan_runs() {
  const Window& window = layout_.window;
  const std::size_t step_bytes = layout_.step_bytes * layout_.kernel->copies;
  std::vector<kernels::Run> whole;
  for (std::size_t tap = 0; tap < window.taps(); tap += layout_.segment_taps) {
    const std::size_t position = tap / window.x.size * window.y.dilation * row_positions_ +
                                 tap % window.x.size * window.x.dilation;
    segment_positions_.push_back(position);
    const auto offset = static_cast<std::uint32_t>(position * position_bytes_);
    if (layout_.depthwise || whole.empty() ||
        whole.back().offset + whole.back().steps * step_bytes != offset) {
      whole.push_back({offset, 0});
    }
    whole.back().steps += layout_.segment_steps;
  }
  const std::uint32_t longest = pairs_ ? kernels::kMaxBinaryRunSteps : UINT32_MAX;
  for (kernels::Run run : whole) {
    for (; run.steps > longest; run.steps -= longest, run.offset += longest * step_bytes) {
      runs_.push_back({run.offset, longest});
    }
    runs_.push_back(run);
  }
}

void Feeder::stage_pixels(const std::uint8_t* from, std::size_t group, std::uint8_t* to) const {
  const std::size_t bytes = layout_.pixel_bytes;
  const std::size_t channels = layout_.group_inputs;
  const bool widens = layout_.format == InputFormat::kBytes && layout_.depthwise;
  if (layout_.groups == 1 && layout_.source_stride == bytes && !widens) {
    std::memcpy(to, from, layout_.width * bytes);
    return;
  }
  for (std::size_t x = 0; x < layout_.width; ++x, from += layout_.source_stride, to += bytes) {
    if (layout_.format == InputFormat::kBits) {
      copy_bits(from, group * channels, channels, to);
    } else if (widens) {
      auto* out = reinterpret_cast<float*>(to);
      for (std::size_t c = 0; c < channels; ++c) {
        out[c] = static_cast<float>(static_cast<std::int8_t>(from[c] ^ flip_) - zero_point_);
      }
    } else {
      std::memcpy(to, from + group * bytes, bytes);
    }
  }
}

void Feeder::stage(const std::uint8_t* image, std::size_t group, Range rows,
                   std::uint8_t* to) const {
  const int padding = layout_.is(Arithmetic::kInt8) ? zero_point_ ^ flip_ : 0;
  const std::size_t row_bytes = padded_width_ * layout_.pixel_bytes;
  const std::size_t before = layout_.window.x.pad_before * layout_.pixel_bytes;
  const std::size_t after = layout_.window.x.pad_after * layout_.pixel_bytes;
  // Short rows are cleared together, since a call for each edge would cost more than the bytes.
  const bool cleared = row_bytes <= 16 * kCacheLine;
  if (cleared) std::memset(to, padding, rows.size() * row_bytes);
  for (std::size_t row = rows.begin; row < rows.end; ++row, to += row_bytes) {
    const std::size_t y = row - layout_.window.y.pad_before;  // wraps round above the image
    if (y < layout_.height) {
      stage_pixels(image + y * layout_.width * layout_.source_stride, group, to + before);
      if (cleared) continue;
      std::memset(to, padding, before);
      std::memset(to + row_bytes - after, padding, after);
    } else if (!cleared) {
      std::memset(to, padding, row_bytes);
    }
  }
}

void Feeder::pair(std::size_t rows, std::size_t last_position, std::uint8_t* scratch,
                  kernels::ConvTask& task) const {
  const std::size_t spare_bits =
      8 * (8 * layout_.segment_steps - layout_.segment_taps * layout_.pixel_bytes);
  auto* const counts = reinterpret_cast<std::int32_t*>(scratch + counts_at_);
  auto* const terms = reinterpret_cast<float*>(scratch + terms_at_);
  kernels::PairTask job{.bits = task.input,
                        .stride = layout_.pixel_bytes,
                        .positions = rows * row_positions_,
                        .words = layout_.segment_steps,
                        .last_word_mask = ~std::uint64_t{0} >> spare_bits,
                        .paired = reinterpret_cast<std::uint32_t*>(scratch + paired_at_),
                        .counts = counts};
  if (positions_are_outputs_) {
    job.stride *= layout_.window.x.stride;
    job.positions = row_positions_;
    for (std::size_t row = 0; row < rows; ++row) {
      layout_.kernel->pair(job);
      job.bits += padded_width_ * layout_.pixel_bytes;
      job.paired += row_positions_ * position_bytes_ / sizeof(std::uint32_t);
      job.counts += row_positions_;
    }
  } else {
    layout_.kernel->pair(job);
  }
  layout_.kernel->sum_terms(
      {counts, segment_positions_.data(), segment_positions_.size(), last_position + 1, terms});
  task.input = scratch + paired_at_;
  task.terms = terms;
}

kernels::ConvTask Feeder::feed(const std::uint8_t* image, std::size_t group, Range pixels,
                               std::uint8_t* scratch, Staged* staged) const {
  const std::size_t first_row = pixels.begin / layout_.out_width;
  const std::size_t top = first_row * layout_.window.y.stride;
  const std::size_t rows = input_rows((pixels.end - 1) / layout_.out_width - first_row + 1);
  kernels::ConvTask task{.input = scratch,
                         .positions = &positions_[pixels.begin - first_row * layout_.out_width],
                         .position_bytes = position_bytes_,
                         .pixels = pixels.size(),
                         .runs = runs_.data(),
                         .run_count = runs_.size()};
  if (layout_.staged && staged != nullptr) {
    if (staged->image != image || top < staged->rows.begin || top + rows > staged->rows.end) {
      *staged = {image, {top, top + most_input_rows_}};
      stage(image, group, staged->rows, scratch);
    }
    task.input += (top - staged->rows.begin) * padded_width_ * layout_.pixel_bytes;
  } else if (layout_.staged) {
    stage(image, group, {top, top + rows}, scratch);
  } else {
    task.input = image + top * layout_.width * layout_.source_stride + group * layout_.pixel_bytes;
  }
  if (pairs_) pair(rows, task.positions[task.pixels - 1], scratch, task);
  return task;
}

}  // namespace dabnn
