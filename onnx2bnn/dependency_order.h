// A topological sort that also drops what no root needs. It orders ONNX nodes before import, and
// graph nodes after each pass.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace dabnn::converter {

// Returns the items that `roots` need, each after those that it needs, and otherwise by number.
// `needs[i]` lists what item i reads. An item on a cycle is passed to `on_cycle`.
template <class OnCycle>
std::vector<std::size_t> dependency_order(const std::vector<std::vector<std::size_t>>& needs,
                                          std::vector<std::size_t> roots, OnCycle on_cycle) {
  enum State : char { kUnused, kNeeded, kOpen, kDone };
  std::vector<State> states(needs.size(), kUnused);
  while (!roots.empty()) {
    const std::size_t item = roots.back();
    roots.pop_back();
    if (states[item] == kUnused) roots.insert(roots.end(), needs[item].begin(), needs[item].end());
    states[item] = kNeeded;
  }
  // The stack is explicit, since a graph can be deeper than the call stack.
  std::vector<std::size_t> order;
  std::vector<std::pair<std::size_t, std::size_t>>
      stack;  // an item, and how many needs are seen to
  for (std::size_t start = 0; start < needs.size(); ++start) {
    if (states[start] == kNeeded) stack.emplace_back(start, 0);
    while (!stack.empty()) {
      const auto [item, seen] = stack.back();
      states[item] = kOpen;
      if (seen == needs[item].size()) {
        states[item] = kDone;
        order.push_back(item);
        stack.pop_back();
        continue;
      }
      ++stack.back().second;
      const std::size_t next = needs[item][seen];
      if (states[next] == kOpen) on_cycle(next);
      if (states[next] == kNeeded) stack.emplace_back(next, 0);
    }
  }
  return order;
}

}  // namespace dabnn::converter
