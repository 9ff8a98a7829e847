#include "sample_sets.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace dabnn::train {

SampleSets divide(const std::deque<Sample>& samples, std::size_t classes, double share,
                  std::uint64_t seed) {
  SampleSets given;
  for (const Sample& sample : samples)
    (sample.use == SampleUse::kValidation ? given.validation : given.training).push_back(&sample);
  if (!given.validation.empty() || share == 0) return given;

  std::vector<std::size_t> to_hold(classes);
  for (const Sample& sample : samples) ++to_hold[sample.label];
  for (std::size_t& count : to_hold) {
    const auto part = static_cast<std::size_t>(std::round(share * static_cast<double>(count)));
    count = count < 2 ? 0 : std::clamp<std::size_t>(part, 1, count - 1);
  }
  SampleSets sets;
  for (const Sample* sample : shuffled(std::move(given.training), seed, 0)) {
    const bool held = to_hold[sample->label] > 0;
    if (held) --to_hold[sample->label];
    (held ? sets.validation : sets.training).push_back(sample);
  }
  return sets;
}

SampleList shuffled(SampleList samples, std::uint64_t seed, int round) {
  std::seed_seq words{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32),
                      static_cast<std::uint32_t>(round)};
  std::mt19937_64 engine(words);
  // The standard fixes the engine's numbers, but not what std::shuffle does with them.
  for (std::size_t left = samples.size(); left > 1; --left)
    std::swap(samples[left - 1], samples[static_cast<std::size_t>(engine() % left)]);
  return samples;
}

}  // namespace dabnn::train
