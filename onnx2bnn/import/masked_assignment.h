// PyTorch's dynamo exporter writes `y[mask] = c` as
//
//     ScatterND(y, Transpose(NonZero(mask)), Expand(c, how many there are))
//
// Those inner tensors have sizes that depend on the data, so they can't be imported one by one. The
// whole is Where(mask, c, y), and is recognized before import.
#pragma once

#include "import/call.h"

namespace dabnn::converter {

// Marks each such ScatterND, and gives it the inputs y, mask and c. The nodes that it read are left
// in place, so they are still refused if anything else needs them.
void find_masked_assignments(OnnxGraph& graph);

// Imports a marked node.
Outputs assign_where_masked(Call& c);

}  // namespace dabnn::converter
