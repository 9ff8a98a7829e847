// Decides which values share memory, whatever their sizes. A reshape shares its input's, the inputs
// of a concatenation are written straight into it, and the model's inputs and outputs stay in the
// caller's buffers. Where that can't be, a copy is added.
#pragma once

#include "network.h"

namespace dabnn {

// Fills in the network's homes and constants. It drops the layers that are left with nothing to do.
void find_homes(Network& network, const kernels::Registry& registry);

}  // namespace dabnn
