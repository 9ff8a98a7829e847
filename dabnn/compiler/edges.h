// Works out, for people and their tools, which layer feeds which. Running needs none of it, since
// layers meet only through memory. A value that no layer writes is followed to where it comes from:
// a reshape to the value that it shares memory with, and a concatenation to each of its parts.
#pragma once

#include <vector>

#include "network.h"

namespace dabnn {

// Fills in the `sources` and `results` of `infos`, which has an entry for each layer. Many layers
// may read a concatenation of many parts, so the edges' memory is taken from `budget`.
Status describe_edges(const Network& network, const std::vector<Shape>& shapes,
                      MemoryBudget& budget, std::vector<LayerInfo>& infos);

}  // namespace dabnn
