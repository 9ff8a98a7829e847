// Joins layers that follow each other and work by rows, so that the tensors between them stay in
// the cache. It looks for no patterns: ops/row_group.h runs any such layers together.
#pragma once

#include "network.h"

namespace dabnn {

void fuse_rows(Network& network);

}  // namespace dabnn
