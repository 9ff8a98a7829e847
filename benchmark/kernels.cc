// Times each convolution kernel by itself, on operands that are packed and in the L1 cache.
#include <benchmark/benchmark.h>

#include "registry.h"

namespace dabnn::kernels {
namespace {

void time_kernel(benchmark::State& state, const ConvKernel* kernel) {
  constexpr std::size_t kPixels = 48;
  const bool binary = kernel->arithmetic == Arithmetic::kBinary;
  const bool depthwise = kernel->arithmetic == Arithmetic::kDepthwise ||
                         kernel->arithmetic == Arithmetic::kBinaryDepthwise;
  const std::vector<Run> runs(depthwise ? 9 : 3, {0, depthwise ? 1U : 12U});
  // Zeros of every type, enough for any kernel's weights.
  alignas(64) static const std::uint8_t kZeros[36 * 8 * kMaxTileChannels]{};
  alignas(64) static float output[kPixels * kMaxTileChannels];
  const auto* floats = reinterpret_cast<const float*>(kZeros);
  const auto* indices = reinterpret_cast<const std::uint32_t*>(kZeros);
  const ConvTask task{.input = kZeros,
                      .positions = indices,
                      .pixels = kPixels,
                      .runs = runs.data(),
                      .run_count = runs.size(),
                      .weights = kZeros,
                      .int_base = reinterpret_cast<const std::int32_t*>(kZeros),
                      .base = floats,
                      .base_rows = indices,
                      .terms = floats};
  const Epilogue epilogue{
      .scale = floats, .bias = floats, .output = output, .output_stride = kernel->tile_channels};
  while (state.KeepRunning()) kernel->run(task, epilogue);
  const std::size_t products =
      kPixels * kernel->tile_channels * runs.size() * runs[0].steps * (binary ? 64 : kernel->depth);
  state.counters["multiply_adds"] = {static_cast<double>(products),
                                     benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace
}  // namespace dabnn::kernels

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const dabnn::kernels::Registry registry;
  for (const auto* set : registry.sets()) {
    for (const auto& kernel : set->conv)
      benchmark::RegisterBenchmark(kernel.name, dabnn::kernels::time_kernel, &kernel);
  }
  benchmark::RunSpecifiedBenchmarks();
}
