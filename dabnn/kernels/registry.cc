#include "registry.h"

#include <array>

namespace dabnn::kernels {
namespace {

#if defined(__aarch64__)
constexpr std::array kBuilt{&kPortable, &kNeon, &kNeonDotprod, &kNeonI8mm};
#elif defined(__arm__)
constexpr std::array kBuilt{&kPortable, &kNeon};
#elif defined(__x86_64__)
constexpr std::array kBuilt{&kPortable, &kAvx2, &kAvxVnni, &kAvx512, &kAvx512Vnni, &kAvx512Vpopcnt};
#else
constexpr std::array kBuilt{&kPortable};
#endif

// A narrower block loads the input more often, which costs about as much as a few more channels.
std::size_t cost(const ConvKernel& kernel, std::size_t channels) {
  constexpr std::size_t kBlockOverhead = 4;
  const std::size_t blocks = (channels + kernel.tile_channels - 1) / kernel.tile_channels;
  return blocks * (kernel.tile_channels + kBlockOverhead);
}

}  // namespace

Registry::Registry() {
  const Features features = cpu_features();
  for (const KernelSet* set : kBuilt) {
    if ((set->needs & ~features) == 0) sets_.push_back(set);
  }
}

std::optional<Registry> Registry::up_to(std::string_view name) const {
  Registry capped = *this;
  while (!capped.sets_.empty() && capped.sets_.back()->name != name) capped.sets_.pop_back();
  if (capped.sets_.empty()) return std::nullopt;
  return capped;
}

const ConvKernel& Registry::conv(Arithmetic arithmetic, std::size_t channels, std::size_t steps,
                                 bool whole_base) const {
  const ConvKernel* best = nullptr;
  // The portable set has a kernel for everything, so the search ends there at the latest.
  for (auto set = sets_.rbegin(); best == nullptr; ++set) {
    for (const ConvKernel& kernel : (*set)->conv) {
      if (kernel.arithmetic != arithmetic || steps > kernel.max_steps ||
          (kernel.base_origin != 0 && !whole_base))
        continue;
      if (best == nullptr || cost(kernel, channels) < cost(*best, channels)) best = &kernel;
    }
  }
  return *best;
}

}  // namespace dabnn::kernels
