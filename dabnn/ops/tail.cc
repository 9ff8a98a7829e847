#include "tail.h"

#include "bits.h"
#include "evaluate.h"

namespace dabnn {
namespace {

const float* or_null(const std::vector<float>& values) {
  return values.empty() ? nullptr : values.data();
}

}  // namespace

Tail::Tail(ChannelProgram program, const Thresholds& thresholds, const Views& views)
    : program_(std::move(program)),
      threshold_(thresholds.threshold),
      inverted_(pack_flags(thresholds.inverted)),
      views_(views) {
  if (std::ranges::all_of(program_.last.scale, [](float x) { return x == 1; }))
    program_.last.scale.clear();
  const std::size_t padded = program_.channels + kernels::kChannelSlack;
  const auto pad = [padded](auto&... lists) {
    ((lists.empty() ? void() : lists.resize(padded)), ...);
  };
  for (auto* stage : {&program_.first, &program_.last})
    pad(stage->scale, stage->bias, stage->low, stage->high);
  pad(program_.slope, threshold_);
  if (views_.bits) inverted_.resize(bytes_for_bits(padded));
}

void Tail::expect_whole_sums() {
  ChannelProgram::Stage& stage = program_.first;
  if (views_.output || !views_.bits || !program_.only_scales() || stage.scale.empty()) return;
  constexpr std::int32_t kWholeFloats = 1 << 24;
  for (std::size_t c = 0; c < program_.channels; ++c) {
    const auto passes = [&](std::int32_t sum) {
      return static_cast<float>(double{stage.scale[c]} * sum + stage.bias[c]) >= threshold_[c];
    };
    // Finds the first sum whose bit is not the lowest sum's. That covers negative scales too.
    std::int32_t below = -kWholeFloats;
    std::int32_t above = kWholeFloats;
    const bool lowest = passes(below);
    while (above - below > 1) {
      const std::int32_t middle = below + (above - below) / 2;
      (passes(middle) == lowest ? below : above) = middle;
    }
    threshold_[c] = static_cast<float>(above);
    if (lowest) inverted_[c / 8] ^= 1 << c % 8;
  }
  stage = {};
}

kernels::Epilogue Tail::bind(const Context& context) const {
  kernels::Epilogue e{.scale = or_null(program_.first.scale),
                      .bias = or_null(program_.first.bias),
                      .low = or_null(program_.first.low),
                      .high = or_null(program_.first.high),
                      .slope = or_null(program_.slope),
                      .post_scale = or_null(program_.last.scale),
                      .post_bias = or_null(program_.last.bias),
                      .post_low = or_null(program_.last.low),
                      .post_high = or_null(program_.last.high)};
  if (views_.shortcut) {
    e.shortcut = context.data<float>(*views_.shortcut);
    e.shortcut_stride = views_.shortcut->stride;
  }
  if (views_.output) {
    e.output = context.data<float>(*views_.output);
    e.output_stride = views_.output->stride;
  }
  if (views_.bits) {
    e.bits = context.data<std::uint8_t>(*views_.bits);
    e.bits_stride = views_.bits->stride;
    e.threshold = threshold_.data();
    e.inverted = inverted_.data();
  }
  return e;
}

void Tail::complete(const kernels::Epilogue& epilogue, std::size_t pixels,
                    std::size_t channels) const {
  if (!program_.function) return;
  for (std::size_t p = 0; p < pixels; ++p) {
    float* values = epilogue.output + p * epilogue.output_stride;
    evaluate_unary(*program_.function, values, channels, values);
  }
}

}  // namespace dabnn
