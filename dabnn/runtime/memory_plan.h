#pragma once

#include <vector>

#include "schedule.h"
#include "step.h"

namespace dabnn {

// A run's blocks of memory: these two, then the caller's inputs, then the caller's outputs.
constexpr std::size_t kArenaSlot = 0;
constexpr std::size_t kConstantSlot = 1;
constexpr std::size_t kFirstPortSlot = 2;

struct MemoryPlan {
  std::vector<View> views;  // by value
  std::vector<float> constants;
  std::uint64_t arena_bytes = 0;
};

// Gives every value a place. A reshape shares its input's, the inputs of a concatenation are
// written straight into it, a sum overwrites its shortcut, and the ends use the caller's buffers.
// Where that can't be, it adds copies to `schedule`.
MemoryPlan plan_memory(const Graph& graph, Schedule& schedule);

}  // namespace dabnn
