// Every convolution kernel that this CPU runs, against the portable loops.
#include <algorithm>

#include "kernels/epilogue_case.h"
#include "kernels/saved_registers.h"
#include "portable/reference.h"
#include "registry.h"

namespace dabnn::test {
namespace {

using kernels::Arithmetic;
using kernels::ConvKernel;

std::vector<const ConvKernel*> all_kernels(bool binary_only) {
  const kernels::Registry registry;
  std::vector<const ConvKernel*> found;
  for (const kernels::KernelSet* set : registry.sets()) {
    for (const ConvKernel& kernel : set->conv) {
      if (!binary_only || kernel.arithmetic == Arithmetic::kBinary) found.push_back(&kernel);
    }
  }
  return found;
}

// The bytes of one step: of a pixel's input, and of a block's weights.
std::pair<std::size_t, std::size_t> step_bytes(const ConvKernel& kernel) {
  const std::size_t channels = kernel.tile_channels;
  switch (kernel.arithmetic) {
    case Arithmetic::kFloat:
      return {4, 4 * channels};
    case Arithmetic::kDepthwise:
      return {4 * channels, 4 * channels};
    case Arithmetic::kInt8:
      return {kernel.depth, kernel.depth * channels};
    case Arithmetic::kBinary:
      return {8 * kernel.copies, 8 * channels};
    default:
      return {channels / 8, channels / 8};
  }
}

const std::uint8_t* random_data(const ConvKernel& kernel, std::size_t bytes, std::size_t copies,
                                Random& random, GuardedMemory& memory) {
  if (kernel.arithmetic == Arithmetic::kFloat || kernel.arithmetic == Arithmetic::kDepthwise) {
    return reinterpret_cast<const std::uint8_t*>(memory.copy(random.multiples(bytes / 4, 8)));
  }
  std::vector<std::uint8_t> data = random.bytes(bytes);
  for (std::size_t i = 0; i < bytes; ++i) data[i] = data[i / (4 * copies) * (4 * copies) + i % 4];
  return memory.copy(data);
}

const float* make_base(const ConvKernel& kernel, std::vector<float> base, GuardedMemory& memory) {
  for (float& x : base) x = kernel.base_origin != 0 ? kernel.base_origin - x : x;
  return memory.copy(base);
}

kernels::ConvTask random_task(const ConvKernel& kernel, Random& random, GuardedMemory& memory) {
  const auto [input_step, weight_step] = step_bytes(kernel);
  const bool depthwise = kernel.arithmetic == Arithmetic::kDepthwise ||
                         kernel.arithmetic == Arithmetic::kBinaryDepthwise;
  std::vector<kernels::Run> runs(random.between(1, 9));
  std::size_t steps = 0;
  std::size_t reach = 0;
  for (kernels::Run& run : runs) {
    run.offset = &run == runs.data() ? 0 : random.between(0, 9) * input_step;
    run.steps = depthwise ? 1 : random.between(1, random.pick({3, 12, 31}));
    steps += run.steps;
    reach = std::max(reach, run.offset + run.steps * input_step);
  }
  const std::size_t pixels = random.between(1, 21);
  std::vector<std::uint32_t> positions{0};
  std::vector<std::uint32_t> base_rows{0};
  while (positions.size() < pixels) {
    positions.push_back(positions.back() + random.between(1, 2));
    base_rows.push_back(random.between(0, 2) * kernel.tile_channels);
  }
  const std::size_t position_bytes = random.between(1, 3) * input_step;
  const std::vector<float> int_base = random.multiples(kernel.tile_channels, 1000, 1);
  return {.input = random_data(kernel, positions.back() * position_bytes + reach, kernel.copies,
                               random, memory),
          .positions = memory.copy(positions),
          .position_bytes = position_bytes,
          .pixels = pixels,
          .runs = memory.copy(runs),
          .run_count = runs.size(),
          .weights = random_data(kernel, steps * weight_step, 1, random, memory),
          .int_base = memory.copy(std::vector<std::int32_t>(int_base.begin(), int_base.end())),
          .base = make_base(kernel, random.multiples(std::size_t{3} * kernel.tile_channels, 50, 1),
                            memory),
          .base_rows = memory.copy(base_rows),
          // About what cancels the popcounts, so that the sums straddle the thresholds.
          .terms = memory.copy(
              std::vector<float>(positions.back() + 1, 64 * static_cast<float>(steps)))};
}

using ConvKernelTest = testing::TestWithParam<const ConvKernel*>;

TEST_P(ConvKernelTest, MatchesThePortableLoops) {
  const ConvKernel& kernel = *GetParam();
  for (int seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    GuardedMemory memory(seed % 2 == 0);
    const kernels::ConvTask task = random_task(kernel, random, memory);
    const EpilogueCase epilogue(random, memory, task.pixels, kernel.tile_channels, 0);
    call_checking_registers(kernel.run, task, epilogue.fast);
    kernels::reference::conv(kernel, task, epilogue.portable);
    epilogue.expect_same_results();
  }
}

class BinaryKernel : public ConvKernelTest {};

// With all ones in, h is all ones, so every counter is as full as it can be.
TEST_P(BinaryKernel, CountersDoNotOverflow) {
  const ConvKernel& kernel = *GetParam();
  const auto [input_step, weight_step] = step_bytes(kernel);
  const std::uint32_t steps = std::min(kernel.max_steps, 9000U);
  std::vector<kernels::Run> runs(steps / kernels::kMaxBinaryRunSteps,
                                 {0, kernels::kMaxBinaryRunSteps});
  runs.resize(runs.size() + steps % kernels::kMaxBinaryRunSteps, {0, 1});
  GuardedMemory memory(true);
  const std::vector<std::uint8_t> ones(steps * std::max(input_step, weight_step), 0xFF);
  const std::vector<std::uint32_t> zeros(kernel.tile_pixels + 1);
  const float term = 0;
  std::vector<float> sums(zeros.size() * kernel.tile_channels);
  kernel.run({.input = ones.data(),
              .positions = zeros.data(),
              .pixels = zeros.size(),
              .runs = runs.data(),
              .run_count = runs.size(),
              .weights = ones.data(),
              .base = make_base(kernel, std::vector<float>(kernel.tile_channels, 1), memory),
              .base_rows = zeros.data(),
              .terms = &term},
             {.output = sums.data(), .output_stride = kernel.tile_channels});
  EXPECT_EQ(sums, std::vector<float>(sums.size(), 1 - 4 * 32 * static_cast<float>(steps)));
}

TEST_P(BinaryKernel, PairsLikeThePortableLoop) {
  const ConvKernel& kernel = *GetParam();
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    GuardedMemory memory(seed % 2 == 0);
    const std::size_t words = random.between(1, 5);
    const std::size_t positions = random.between(1, 40);
    const std::size_t stride = random.one_in(2) ? 8 * words : random.between(1, 20);
    const std::size_t size = positions * words * 2 * kernel.copies;
    std::vector<std::uint32_t> paired(size);
    std::vector<std::int32_t> counts(positions);
    const kernels::PairTask fast{memory.copy(random.bytes((positions - 1) * stride + 8 * words)),
                                 stride,
                                 positions,
                                 words,
                                 ~std::uint64_t{0} >> 8 * random.between(0, 7),
                                 memory.copy(paired),
                                 memory.copy(counts)};
    kernels::PairTask portable = fast;
    portable.paired = paired.data();
    portable.counts = counts.data();
    kernel.pair(fast);
    kernels::reference::pair(portable, kernel.copies);
    ASSERT_EQ(std::vector(fast.paired, fast.paired + size), paired) << seed;
    ASSERT_EQ(std::vector(fast.counts, fast.counts + positions), counts) << seed;
  }
}

TEST_P(BinaryKernel, SumsTermsLikeThePortableLoop) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    GuardedMemory memory(seed % 2 == 0);
    const auto offsets = random.bytes(random.between(1, 9), 30);
    std::vector<float> terms(random.between(1, 100));
    const auto counts = random.bytes(terms.size() + std::ranges::max(offsets));
    kernels::TermTask task{memory.copy(std::vector<std::int32_t>(counts.begin(), counts.end())),
                           memory.copy(std::vector<std::uint32_t>(offsets.begin(), offsets.end())),
                           offsets.size(), terms.size(), memory.copy(terms)};
    GetParam()->sum_terms(task);
    const float* fast = std::exchange(task.terms, terms.data());
    kernels::portable_sum_terms(task);
    expect_same_floats(fast, terms.data(), terms.size());
  }
}

std::string name_of(const testing::TestParamInfo<const ConvKernel*>& info) {
  return info.param->name;
}

INSTANTIATE_TEST_SUITE_P(Registry, ConvKernelTest, testing::ValuesIn(all_kernels(false)), name_of);
INSTANTIATE_TEST_SUITE_P(Registry, BinaryKernel, testing::ValuesIn(all_kernels(true)), name_of);

}  // namespace
}  // namespace dabnn::test
