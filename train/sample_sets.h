// The samples that a trainer holds, and how a seed divides and orders them.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "dabnn/trainer.h"
#include "packed_features.h"

namespace dabnn::train {

struct Sample {
  PackedFeatures features;
  std::uint32_t label;
  SampleUse use;
};

// What a sample takes beside its features, at most: the above, the heap's own record of its bytes,
// and its place in the lists below. It is the same on every machine, and so is what fits a limit.
constexpr std::size_t kSampleOverheadBytes = 96;

using SampleList = std::vector<const Sample*>;

struct SampleSets {
  SampleList training;
  SampleList validation;
};

// Follows each sample's use, unless all are for training. Then it holds out `share` of each class.
SampleSets divide(const std::deque<Sample>& samples, std::size_t classes, double share,
                  std::uint64_t seed);

// Each round of a seed has an order of its own, the same with every standard library.
SampleList shuffled(SampleList samples, std::uint64_t seed, int round);

}  // namespace dabnn::train
