// Limits on the work and memory of import. Folding constants runs the model's own code, so a small
// hostile file must not be able to ask for any amount of either.
#pragma once

#include <algorithm>

#include "memory_budget.h"
#include "refusal.h"
#include "shape.h"

namespace dabnn::converter {

// Keeps what import makes in proportion to the model's own data. A few nodes can otherwise ask for
// constants that take all memory, or hours.
class Budget {
 public:
  explicit Budget(const Limits& limits)
      : limits_(limits),
        largest_(std::min<std::uint64_t>(1 << 24, limits.tensor_elements)),
        total_(8 * largest_) {}

  // Binarizing weights in the graph takes some thirty nodes, each over all of them.
  void note_stored(std::uint64_t elements) {
    largest_ = std::max(largest_, 4 * elements);
    total_ += 256 * elements;
  }

  // Call it before making a constant.
  void make(const Shape& shape) {
    must(check_limits(shape));
    require(element_count(shape) <= largest_, "it makes a constant of shape ", shape,
            ", over the limit of ", largest_, " elements");
    work(element_count(shape));
  }

  void work(std::uint64_t elements) {
    require(elements <= total_ - spent_, "the model computes constants of more than ", total_,
            " elements in all, far more than it stores");
    spent_ += elements;
  }

  // Most nodes that import makes are folded or fused later, so it may make more than a file holds.
  void check_nodes(std::uint64_t count) const {
    must(check_limit("the model's node count of ", count, 16 * limits_.nodes, "nodes"));
  }

  void check_tensor(const Shape& shape) const { must(check_limits(shape, limits_)); }

 private:
  Limits limits_;
  std::uint64_t largest_;
  std::uint64_t total_;
  std::uint64_t spent_ = 0;
};

}  // namespace dabnn::converter
