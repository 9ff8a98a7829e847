// The end of a layer, for one set of shapes: its per-channel arithmetic, its shortcut, its
// activation, and each form in which its result is written.
//
// Most of that is a kernels::Epilogue, which a product kernel runs on sums that are still in
// registers. What that has no stage for follows while the values are in the L1 cache.
#pragma once

#include <optional>
#include <vector>

#include "activation.h"
#include "operator.h"

namespace dabnn {

class EpiloguePlan {
 public:
  static bool can_write(const ChannelProgram& program, const Coding& coding) {
    return coding.is_bits() && !program.function;
  }
  // At most what the constructor allocates.
  static std::uint64_t bytes(const ChannelProgram& program, const LayerTensors& tensors);

  // The outputs are floats, bits, or both. A caller that gives none sets the epilogue's own.
  EpiloguePlan(const ChannelProgram& program, const LayerTensors& tensors,
               const kernels::Registry& registry);

  // Says that the values coming in are whole numbers. If only bits go out, they can then be
  // compared with whole thresholds directly, and the scaling is dropped.
  void expect_whole_sums();

  // Whether it stores the values just as they come in.
  bool stores_unchanged() const { return program_.is_empty() && floats_; }
  // Whether a kernel's epilogue and then `activate` do all of it. Otherwise only `finish` does.
  bool fits_a_kernel() const { return !bits_ || bits_->encoding.planes == 1; }

  // The epilogue for the layer's first pixel and channel.
  kernels::Epilogue bind(const Context& context) const;
  // Applies the activation to floats that `epilogue` has just stored.
  void activate(const kernels::Epilogue& epilogue, std::size_t pixels, std::size_t channels) const;
  // Does all of it, for values in memory. `epilogue` is for the first of them.
  void finish(const kernels::FinishTask& values, const kernels::Epilogue& epilogue) const;

 private:
  ChannelProgram program_;
  std::size_t list_size_;          // the channels, and the slack that kernels may read
  std::vector<float> thresholds_;  // a list for each plane
  std::vector<std::uint8_t> inverted_;
  std::optional<Activation> activation_;
  std::optional<View> shortcut_;
  std::optional<View> floats_;
  std::optional<View> bits_;
  decltype(kernels::KernelSet::finish) finish_;
};

}  // namespace dabnn
