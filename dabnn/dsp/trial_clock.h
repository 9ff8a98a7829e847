// The clock by which a layer's place is chosen. Tests replace it, so that the choice is repeatable.
#pragma once

#include <chrono>

namespace dabnn::dsp {

inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// What placement times layers with. Tests replace it, so that they don't depend on real speeds.
inline double (*trial_clock)() = steady_seconds;

}  // namespace dabnn::dsp
