#pragma once

#include <optional>

#include "channel_program.h"
#include "epilogue.h"
#include "step.h"

namespace dabnn {

// The end of a layer: its channel program, and where the shortcut and the results lie.
class Tail {
 public:
  struct Views {
    std::optional<View> shortcut;
    std::optional<View> output;
    std::optional<View> bits;
  };

  // `thresholds` are used if there is a view for the bits.
  Tail(ChannelProgram program, const Thresholds& thresholds, const Views& views);

  // Says that the values coming in are whole numbers. If only bits go out, they can then be
  // compared with whole thresholds directly, and the scaling is dropped.
  void expect_whole_sums();

  // Whether it stores the values just as they come in.
  bool stores_unchanged() const { return program_.is_empty() && views_.output; }

  // The epilogue for the layer's first pixel and channel.
  kernels::Epilogue bind(const Context& context) const;
  // Applies what the epilogue has no stage for, to values that `epilogue` has just stored.
  void complete(const kernels::Epilogue& epilogue, std::size_t pixels, std::size_t channels) const;

 private:
  ChannelProgram program_;
  std::vector<float> threshold_;
  std::vector<std::uint8_t> inverted_;
  Views views_;
};

}  // namespace dabnn
