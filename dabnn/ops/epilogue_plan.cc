#include "epilogue_plan.h"

#include "bits.h"

namespace dabnn {
namespace {

const float* or_null(const std::vector<float>& values) {
  return values.empty() ? nullptr : values.data();
}

// Repeats a list of one for every channel, and then adds the kernels' slack.
template <class T>
void spread(std::vector<T>& list, std::size_t channels, std::size_t size) {
  if (list.empty()) return;
  const T first = list[0];
  list.reserve(size);
  list.resize(channels, first);
  list.resize(size);
}

}  // namespace

std::uint64_t EpiloguePlan::bytes(const ChannelProgram& program, const LayerTensors& tensors) {
  std::uint64_t lists = program.is_empty() ? 0 : ChannelProgram::kLists;
  std::uint64_t channels = program.channels;
  for (const PlacedTensor& output : tensors.outputs) {
    channels = channel_count(output.shape);
    if (output.coding->is_bits()) lists += output.view.encoding.planes + 1;
  }
  return lists * (channels + kernels::kChannelSlack) * sizeof(float);
}

EpiloguePlan::EpiloguePlan(const ChannelProgram& program, const LayerTensors& tensors,
                           const kernels::Registry& registry)
    : program_(program),
      shortcut_(tensors.shortcut),
      finish_(registry.with(&kernels::KernelSet::finish).finish) {
  if (program.function) activation_.emplace(*program.function, registry);
  if (!tensors.outputs.empty()) program_.channels = channel_count(tensors.outputs[0].shape);
  const std::size_t channels = program_.channels;
  list_size_ = channels + kernels::kChannelSlack;
  if (std::ranges::all_of(program_.last.scale, [](float x) { return x == 1; })) {
    program_.last.scale.clear();
  }
  for (ChannelProgram::Stage* stage : {&program_.first, &program_.last}) {
    for (auto* list : {&stage->scale, &stage->bias, &stage->low, &stage->high}) {
      spread(*list, channels, list_size_);
    }
  }
  spread(program_.slope, channels, list_size_);
  for (const PlacedTensor& output : tensors.outputs) {
    (output.coding->is_bits() ? bits_ : floats_) = output.view;
    if (!output.coding->is_bits()) continue;
    for (std::vector<float> plane : output.coding->thresholds) {
      spread(plane, channels, list_size_);
      thresholds_.insert(thresholds_.end(), plane.begin(), plane.end());
    }
    inverted_ = output.coding->inverted;
    spread(inverted_, channels, list_size_);
    inverted_ = pack_flags(inverted_);
  }
}

void EpiloguePlan::expect_whole_sums() {
  ChannelProgram::Stage& stage = program_.first;
  if (floats_ || !bits_ || !fits_a_kernel() || !program_.only_scales() || stage.scale.empty())
    return;
  for (std::size_t c = 0; c < program_.channels; ++c) {
    const auto passes = [&](std::int32_t sum) {
      return static_cast<float>(double{stage.scale[c]} * sum + stage.bias[c]) >= thresholds_[c];
    };
    // Finds the first sum whose bit is not the lowest sum's. That covers negative scales too.
    std::int32_t below = -kMaxExactInteger;
    std::int32_t above = kMaxExactInteger;
    const bool lowest = passes(below);
    while (above - below > 1) {
      const std::int32_t middle = below + (above - below) / 2;
      (passes(middle) == lowest ? below : above) = middle;
    }
    thresholds_[c] = static_cast<float>(above);
    if (lowest) inverted_[c / 8] ^= 1 << c % 8;
  }
  stage = {};
}

kernels::Epilogue EpiloguePlan::bind(const Context& context) const {
  kernels::Epilogue e{.scale = or_null(program_.first.scale),
                      .bias = or_null(program_.first.bias),
                      .low = or_null(program_.first.low),
                      .high = or_null(program_.first.high),
                      .slope = or_null(program_.slope),
                      .post_scale = or_null(program_.last.scale),
                      .post_bias = or_null(program_.last.bias),
                      .post_low = or_null(program_.last.low),
                      .post_high = or_null(program_.last.high)};
  if (shortcut_) {
    e.shortcut = context.data<float>(*shortcut_);
    e.shortcut_stride = shortcut_->floats_per_pixel();
  }
  if (floats_) {
    e.output = context.data<float>(*floats_);
    e.output_stride = floats_->floats_per_pixel();
  }
  if (bits_) {
    e.bits = context.data<std::uint8_t>(*bits_);
    e.bits_stride = bits_->pixel_stride;
    e.threshold = thresholds_.data();
    e.inverted = inverted_.data();
  }
  return e;
}

void EpiloguePlan::activate(const kernels::Epilogue& epilogue, std::size_t pixels,
                            std::size_t channels) const {
  if (!activation_) return;
  const std::size_t stride = epilogue.output_stride;
  activation_->apply({epilogue.output, stride}, {epilogue.output, stride, pixels, channels});
}

void EpiloguePlan::finish(const kernels::FinishTask& values,
                          const kernels::Epilogue& epilogue) const {
  // The further planes go first, since storing the floats may overwrite the values or the shortcut.
  for (std::size_t plane = 1; bits_ && plane < bits_->encoding.planes; ++plane) {
    kernels::Epilogue bits_alone = epilogue;
    bits_alone.output = nullptr;
    bits_alone.bits += plane * bits_->plane_stride;
    bits_alone.threshold += plane * list_size_;
    finish_(values, bits_alone);
  }
  finish_(values, epilogue);
  activate(epilogue, values.pixels, values.channels);
}

}  // namespace dabnn
