// Seeded random numbers for property tests, the same on every platform.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace dabnn::test {

// The standard distributions differ between libraries, so these use the engine's own bits.
class Random {
 public:
  explicit Random(std::uint32_t seed) : engine_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int chances) { return between(1, chances) == 1; }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[between(0, static_cast<int>(items.size()) - 1)];
  }

  // Multiples of `unit`. Small ones add and multiply exactly, so results can be compared bit for
  // bit whatever the order of a sum, and thresholds are really hit.
  std::vector<float> multiples(std::size_t count, int most, float unit = 0.25F) {
    std::vector<float> values(count);
    for (float& x : values) x = unit * static_cast<float>(between(-most, most));
    return values;
  }

  std::vector<std::uint8_t> bytes(std::size_t count, int most = 255) {
    std::vector<std::uint8_t> values(count);
    for (std::uint8_t& x : values) x = between(0, most);
    return values;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace dabnn::test
