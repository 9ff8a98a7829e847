// Decides how a tensor is stored across a reshape.
//
// A reshape cuts the axes into groups, and merges or splits each group by itself: [N, C, H, W] to
// [N, C, H * W] has the groups N, C and (H, W). No element has to move as long as each group lies
// together in storage, wherever that is. So a channels-last image becomes channels-last tokens.
#pragma once

#include "shape.h"

namespace dabnn::converter {

// Two orders of axes that put the elements in the same sequence.
struct ReshapeLayout {
  Shape before;
  Shape after;
};

// For a reshape of a tensor that has the shape `from` and is stored in `order`. `before` moves no
// element if that can be avoided, and otherwise leaves each group where its longest axis was.
ReshapeLayout reshape_layout(const Shape& from, const Shape& order, const Shape& to);

}  // namespace dabnn::converter
