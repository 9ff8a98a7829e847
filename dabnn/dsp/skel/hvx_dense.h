#pragma once

#include "protocol.h"

// The caller has checked the sizes and the alignment, and holds the HVX lock.
void hvx_dense(const DenseJob* job, const void* weights, const uint32_t* inputs, void* sums);
