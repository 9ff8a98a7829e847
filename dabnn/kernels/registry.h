// Chooses kernels by what the CPU can run.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kernel_set.h"

namespace dabnn::kernels {

class Registry {
 public:
  // Every set that this CPU runs.
  Registry();

  // Leaves out the sets after `name`. Returns nothing if there is no such set.
  std::optional<Registry> up_to(std::string_view name) const;

  // From the portable one to the best.
  const std::vector<const KernelSet*>& sets() const { return sets_; }

  // The best set that has this member, as in `with(&KernelSet::pool)`.
  template <class Member>
  const KernelSet& with(Member KernelSet::* member) const {
    auto set = sets_.rbegin();
    while ((*set)->*member == nullptr) ++set;
    return **set;
  }

  // The best set's kernel whose blocks fit `channels` outputs with the least waste.
  const ConvKernel& conv(Arithmetic arithmetic, std::size_t channels, std::size_t steps = 1,
                         bool whole_base = false) const;

 private:
  std::vector<const KernelSet*> sets_;
};

}  // namespace dabnn::kernels
