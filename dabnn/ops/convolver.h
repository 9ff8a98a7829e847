#pragma once

#include <array>

#include "feeder.h"
#include "filters.h"
#include "tail.h"

namespace dabnn {

// Computes any part of a convolution's output. Each value comes out the same whatever part it is
// in.
class Convolver {
 public:
  // An input with three levels is two planes of bits, and the sum is the mean of theirs.
  struct Input {
    std::array<const std::uint8_t*, 2> planes{};
    std::size_t plane_count = 1;
  };

  Convolver(const Conv& conv, const ConvLayout& layout, Tail tail,
            const kernels::Registry& registry);

  const ConvLayout& layout() const { return layout_; }
  const Filters& filters() const { return filters_; }
  const Tail& tail() const { return tail_; }
  std::size_t blocks() const { return layout_.groups * layout_.blocks_per_group(); }
  std::size_t weight_bytes() const { return filters_.bytes(); }
  // About how many vector instructions one image takes.
  std::uint64_t work() const;
  std::uint64_t scratch_bytes() const;

  // `epilogue` is for the first of `pixels`, and the layer's first channel.
  void compute(const Input& input, std::size_t image, Range pixels, Range block_range,
               const kernels::Epilogue& epilogue, std::uint8_t* scratch,
               Feeder::Staged* staged = nullptr) const;

 private:
  // Some pixels of one group, fed and ready for any block of filters.
  struct Chunk {
    std::array<kernels::ConvTask, 2> tasks;
    std::size_t plane_count;
    std::size_t group;
    std::size_t first_pixel;
  };

  std::size_t most_chunk_pixels() const { return chunk_pixels_ + chunk_pixels_ / 2; }
  std::size_t sums_bytes() const;
  kernels::ConvTask task_for(const Chunk& chunk, std::size_t plane, std::size_t block) const;
  void store_sums(const Chunk& chunk, std::size_t block, float* sums) const;
  void compute_chunk(const Chunk& chunk, Range block_range, kernels::Epilogue epilogue,
                     float* sums) const;

  ConvLayout layout_;
  Tail tail_;
  Filters filters_;
  Feeder feeder_;
  decltype(kernels::KernelSet::finish) finish_;
  std::size_t planes_;
  std::size_t chunk_pixels_;
  std::vector<float> halves_;
  std::vector<float> zeros_;
};

// What the bytes of a quantized tensor are XORed with, for the int8 kernels in `registry`.
std::uint8_t quantized_flip(const kernels::Registry& registry);

}  // namespace dabnn
