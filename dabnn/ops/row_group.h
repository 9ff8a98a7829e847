// Several layers that work by rows, run as one pass over memory: a layer norm, a GELU that an
// exporter spelled out, a gate with its shortcut, a softmax with its binarizer.
//
// The tensor is cut into blocks of whole rows that fit the L1 cache. Each member is planned for one
// block, as if that were the whole tensor, and a thread runs them all on a block before it goes on.
// What only the members read never leaves that thread's scratch memory. Each member computes what
// it would by itself, bit for bit.
#pragma once

#include "operator.h"

namespace dabnn {

// Operands are numbered: the group's inputs, then its outputs, then its temporaries.
struct RowMember {
  OperatorPointer op;
  std::vector<std::size_t> inputs;
  std::optional<std::size_t> shortcut;
  std::vector<std::size_t> outputs;
};

// Floats that pass between members.
struct RowTemporary {
  bool is_column = false;  // it has one channel; otherwise as many as its member's widest input
  std::size_t buffer = 0;  // shared by temporaries that are never needed at the same time
};

// All results have the same sizes before their last axis, and the group's inputs broadcast to
// those.
OperatorPointer make_row_group(std::vector<RowMember> members,
                               std::vector<RowTemporary> temporaries);

}  // namespace dabnn
