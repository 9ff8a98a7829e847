// The product kernels in plain C++, one for each operation, which run on any CPU.
#pragma once

#include <array>

#include "kernel_set.h"

namespace dabnn::kernels {

extern const std::array<const ProductKernel*, 5> kPortableProducts;

}  // namespace dabnn::kernels
