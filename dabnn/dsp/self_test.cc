#include <bit>

#include "accelerator.h"

namespace dabnn::dsp {
namespace {

// Odd sizes, and bytes that look random.
class TestLayer final : public DenseWeights {
 public:
  explicit TestLayer(bool binary) : shape_{binary, 2, 37, 35} {}

  static std::uint8_t byte(std::size_t line, std::size_t i) {
    return (line * 41 + i + 1) * 2654435761U >> 13;
  }

  DenseShape shape() const override { return shape_; }
  // Input rows are the lines after the filters.
  void read_filter(std::size_t index, std::uint8_t* bytes) const override {
    for (std::size_t i = 0; i < shape_.row_bytes; ++i) bytes[i] = byte(index, i);
  }

  std::int32_t sum(std::size_t row, std::size_t filter) const {
    std::int32_t total = 0;
    for (std::size_t i = 0; i < shape_.row_bytes; ++i) {
      const std::uint8_t x = byte(shape_.filters + row, i);
      const std::uint8_t w = byte(filter, i);
      total += shape_.binary ? std::popcount(static_cast<unsigned>(x ^ w))
                             : static_cast<std::int8_t>(x) * static_cast<std::int8_t>(w);
    }
    return total;
  }

 private:
  DenseShape shape_;
};

}  // namespace

Outcome self_test(Accelerator& device) {
  for (const bool binary : {true, false}) {
    const TestLayer test(binary);
    const DenseShape shape = test.shape();
    std::unique_ptr<UploadedLayer> layer;
    if (auto fault = device.upload(test, layer)) return fault;
    for (std::size_t row = 0; row < shape.rows; ++row)
      test.read_filter(shape.filters + row, layer->inputs + row * layer->input_stride);
    if (auto fault = layer->multiply()) return fault;
    for (std::size_t row = 0; row < shape.rows; ++row) {
      for (std::size_t filter = 0; filter < shape.filters; ++filter) {
        if (layer->sums[row * layer->sum_stride + filter] == test.sum(row, filter)) continue;
        return Fault{.message =
                         "the DSP failed its self-test with a wrong sum; use the skel of this "
                         "release, or stay on the CPU"};
      }
    }
  }
  return {};
}

}  // namespace dabnn::dsp
