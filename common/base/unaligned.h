// Loads and stores at any address. They are forced inline because kernels use them, and a copy
// compiled for one instruction set must never stand in for another's.
#pragma once

#include <cstring>

#define DABNN_INLINE [[gnu::always_inline]] inline

namespace dabnn {

template <class T>
DABNN_INLINE T load_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
DABNN_INLINE void store_unaligned(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace dabnn
