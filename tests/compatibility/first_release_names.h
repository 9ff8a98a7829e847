// files_test.cc stands as the first release left it, and knows these internal types by their names
// of that time.
#pragma once

#include "operators.h"

namespace dabnn {

using Binary = Combine;
using BinaryKind = CombineKind;

}  // namespace dabnn
