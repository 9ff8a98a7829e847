// The limit that both ways of making an int8 layer share: the model's own quantization, and --int8.
#pragma once

#include <cstddef>

namespace dabnn::converter {

// With more weights in a filter, its sum could overflow 32 bits. Such a layer stays float.
constexpr std::size_t kMostInt8Weights = 1 << 15;

}  // namespace dabnn::converter
