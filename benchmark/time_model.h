// What the benchmarks of layers and of whole models share.
#pragma once

#include <benchmark/benchmark.h>

#include "dabnn/dabnn.h"
#include "samples.h"

namespace dabnn {

// Times warm inferences on random input.
inline void time_model(benchmark::State& state, const Model& model, int threads) {
  auto session = Session::create(model, {.threads = threads});
  if (!session.ok()) return state.SkipWithError(session.status().message().c_str());
  const auto values = random_inputs(model);
  const std::vector<Input> inputs(values.begin(), values.end());
  FloatOutputs outputs(model);
  while (state.KeepRunning()) benchmark::DoNotOptimize(session->run(inputs, outputs.buffers).ok());
  double multiply_adds = 0;
  for (const LayerInfo& layer : model.layers())
    multiply_adds += static_cast<double>(layer.multiply_adds);
  state.counters["multiply_adds"] = {multiply_adds, benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace dabnn
