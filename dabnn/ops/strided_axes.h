// The axes along which a few tensors are walked together, each with strides of its own. Axes that
// all of them cross without a jump count as one, so the innermost loops are as long as they can be.
#pragma once

#include <vector>

#include "strided_loop.h"

namespace dabnn {

template <std::size_t N>
struct StridedAxis {
  std::size_t size = 1;
  std::array<std::size_t, N> strides{};
};

// Innermost first, with no sizes of 1 but as many as it takes to make `least` axes.
template <std::size_t N>
std::vector<StridedAxis<N>> merge_axes(const Shape& shape, const std::array<Strides, N>& strides,
                                       std::size_t least) {
  std::vector<StridedAxis<N>> axes;
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i] == 1) continue;
    StridedAxis<N> axis;
    bool merges = !axes.empty();
    for (std::size_t t = 0; t < N; ++t) {
      axis.strides[t] = strides[t][i];
      merges = merges && axis.strides[t] == axes.back().strides[t] * axes.back().size;
    }
    if (!merges) axes.push_back(axis);
    axes.back().size *= shape[i];
  }
  if (axes.size() < least) axes.resize(least);
  return axes;
}

// Where each tensor is at one position of the axes from `first` on, counted with `first` fastest.
template <std::size_t N>
std::array<std::size_t, N> offsets_at(const std::vector<StridedAxis<N>>& axes, std::size_t first,
                                      std::size_t position) {
  std::array<std::size_t, N> offsets{};
  for (std::size_t i = first; position > 0; position /= axes[i++].size) {
    for (std::size_t t = 0; t < N; ++t) offsets[t] += position % axes[i].size * axes[i].strides[t];
  }
  return offsets;
}

}  // namespace dabnn
