#pragma once

#include "dabnn/limits.h"
#include "graph.h"
#include "registry.h"

namespace dabnn {

// Refuses a graph whose weights and tables could outgrow `limits`. A few bytes of a file can
// describe a layer whose tables take gigabytes, so this comes before fusing and packing.
Status check_footprint(const Graph& graph, const kernels::Registry& registry, const Limits& limits);

}  // namespace dabnn
