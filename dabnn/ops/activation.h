// A function of each value, on a vector kernel if there is one for it. A layer's epilogue and a
// node by itself both use this, so they round alike.
#pragma once

#include <optional>

#include "operators.h"
#include "registry.h"

namespace dabnn {

class Activation {
 public:
  Activation(const Unary& op, const kernels::Registry& registry);

  // The name of the kernels' instruction set, or null if it is a plain loop.
  const char* kernel_set() const { return function_ ? set_.name : nullptr; }
  void apply(const kernels::RowsIn& input, const kernels::RowsOut& output) const;

 private:
  Unary op_;
  std::optional<kernels::Function> function_;
  const kernels::KernelSet& set_;
};

}  // namespace dabnn
