// The DSP's own loops: a dense layer's sums, on its 128-byte vectors (HVX).
#pragma once

#include "protocol.h"

// The caller has checked the sizes and the alignment, and holds the HVX lock.
void hvx_dense(const DenseJob* job, const void* weights, const uint32_t* inputs, void* sums);
