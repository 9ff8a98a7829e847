// A product of two tensors that are both binarized at run time. With no weights to recode ahead,
// each run packs both sides.
#include <bit>

#include "steps.h"

namespace dabnn {
namespace {

// Packs a line of values as pairs of words: which are not 0, and which are +1. Returns their sum.
std::int64_t pack_line(const Binarizer& binarizer, const float* values, std::size_t stride,
                       std::size_t count, std::uint64_t* words) {
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const int sign = binarizer.sign(0, values[i * stride]);
    std::uint64_t* pair = words + i / 64 * 2;
    if (i % 64 == 0) pair[0] = pair[1] = 0;
    pair[0] |= static_cast<std::uint64_t>(sign != 0) << i % 64;
    pair[1] |= static_cast<std::uint64_t>(sign > 0) << i % 64;
    sum += sign;
  }
  return sum;
}

class BinaryMatMulStep final : public Step {
 public:
  BinaryMatMulStep(MatMul::Bits bits, const std::vector<Shape>& shapes, std::vector<View> inputs,
                   View output)
      : bits_(std::move(bits)),
        inputs_(std::move(inputs)),
        output_(output),
        matrices_(outer_count(shapes[0], shapes[0].size() - 2)),
        rows_(shapes[0][shapes[0].size() - 2]),
        depth_(channel_count(shapes[0])),
        columns_(channel_count(shapes[1])),
        line_words_(2 * divide_up<std::size_t>(depth_, 64) + 1) {}

  void run(const Context& context) const override {
    const std::uint64_t work = std::uint64_t{matrices_} * rows_ * columns_ * line_words_;
    context.parallel_ranges(matrices_, work, [&](Range matrices, std::uint8_t* scratch) {
      for (std::size_t i = matrices.begin; i < matrices.end; ++i) {
        multiply(context.data<float>(inputs_[0]) + i * rows_ * depth_,
                 context.data<float>(inputs_[1]) + i * depth_ * columns_,
                 context.data<float>(output_) + i * rows_ * columns_,
                 reinterpret_cast<std::uint64_t*>(scratch));
      }
    });
  }

  std::string kernel() const override { return "binary_matmul"; }
  std::uint64_t scratch_bytes() const override {
    return std::uint64_t{rows_ + columns_} * line_words_ * sizeof(std::uint64_t);
  }

 private:
  // In `lines`, each row and then each column is its sum followed by its words.
  void multiply(const float* left, const float* right, float* out, std::uint64_t* lines) const {
    for (std::size_t i = 0; i < rows_ + columns_; ++i) {
      std::uint64_t* line = lines + i * line_words_;
      line[0] = i < rows_ ? pack_line(bits_.left, left + i * depth_, 1, depth_, line + 1)
                          : pack_line(bits_.right, right + (i - rows_), columns_, depth_, line + 1);
    }
    const double left_offset = bits_.left.offset[0];
    const double right_offset = bits_.right.offset[0];
    const auto sum_of = [](const std::uint64_t* line) {
      return static_cast<double>(static_cast<std::int64_t>(line[0]));
    };
    for (std::size_t row = 0; row < rows_; ++row) {
      const std::uint64_t* a = lines + row * line_words_;
      for (std::size_t column = 0; column < columns_; ++column) {
        const std::uint64_t* b = lines + (rows_ + column) * line_words_;
        int dot = 0;
        for (std::size_t w = 1; w < line_words_; w += 2) {
          const std::uint64_t both = a[w] & b[w];
          dot += std::popcount(both) - 2 * std::popcount(both & (a[w + 1] ^ b[w + 1]));
        }
        const double offsets =
            right_offset * sum_of(a) +
            left_offset * (sum_of(b) + right_offset * static_cast<double>(depth_));
        *out++ = static_cast<float>(bits_.scale * (dot + offsets));
      }
    }
  }

  MatMul::Bits bits_;
  std::vector<View> inputs_;
  View output_;
  std::size_t matrices_;
  std::size_t rows_;
  std::size_t depth_;
  std::size_t columns_;
  std::size_t line_words_;
};

}  // namespace

StepPointer make_binary_matmul(const MatMul::Bits& bits, const std::vector<Shape>& shapes,
                               std::vector<View> inputs, View output) {
  return std::make_unique<BinaryMatMulStep>(bits, shapes, std::move(inputs), output);
}

}  // namespace dabnn
