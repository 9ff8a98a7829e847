#include "product/border_corrections.h"

namespace dabnn {
namespace {

// The outputs along one axis, grouped by which of their taps are inside the image.
struct BorderClasses {
  BorderClasses(const Extent& extent, std::int64_t size) {
    class_of.reserve(extent.outputs(size));
    for (std::int64_t out = 0; out < extent.outputs(size); ++out) {
      const Range taps{static_cast<std::size_t>(extent.taps_before(out, 0)),
                       static_cast<std::size_t>(extent.taps_before(out, size))};
      if (inside.empty() || inside.back() != taps) inside.push_back(taps);
      class_of.push_back(inside.size() - 1);
    }
  }

  static std::uint64_t most(const Extent& extent, std::uint64_t outputs) {
    const std::uint64_t changes = 2 * static_cast<std::uint64_t>(extent.size);
    return extent.has_padding() ? std::min(outputs, changes + 1) : 1;
  }

  std::vector<Range> inside;
  std::vector<std::uint32_t> class_of;
};

// Sums any rectangle of a window's terms in constant time.
class SummedArea {
 public:
  explicit SummedArea(const kernels::FilterShape& filter)
      : pitch_(filter.x.taps + 1), sums_((filter.y.taps + 1) * pitch_) {}

  void fill(const double* terms) {
    for (std::size_t row = pitch_; row < sums_.size(); row += pitch_) {
      double in_row = 0;
      for (std::size_t at = row + 1; at < row + pitch_; ++at) {
        in_row += *terms++;
        sums_[at] = sums_[at - pitch_] + in_row;
      }
    }
  }

  double outside(Range y, Range x) const {
    const auto columns = [&](std::size_t row) {
      return sums_[row * pitch_ + x.end] - sums_[row * pitch_ + x.begin];
    };
    return sums_.back() - (columns(y.end) - columns(y.begin));
  }

 private:
  std::size_t pitch_;
  std::vector<double> sums_;
};

}  // namespace

std::uint64_t BorderCorrections::bytes(const Product& product, const Geometry& geometry) {
  const std::uint64_t row_bytes = std::uint64_t{product.groups} * product.tile.filters *
                                  PackedWeights::group_blocks(product) * kernels::kAddendBytes;
  if (product.kernel_input() != Element::kBit) return row_bytes;
  const std::uint64_t classes = BorderClasses::most(product.window.y, geometry.out_height) *
                                BorderClasses::most(product.window.x, geometry.out_width);
  const std::uint64_t indices = geometry.out_pixels() + geometry.out_height + geometry.out_width;
  const std::uint64_t area = std::uint64_t{product.filter.y.taps + 1} * (product.filter.x.taps + 1);
  return classes * (row_bytes + 4 * sizeof(Range)) + indices * sizeof(std::uint32_t) +
         area * sizeof(double);
}

BorderCorrections::BorderCorrections(const Product& product, const PackedWeights& weights,
                                     const Geometry& geometry) {
  const std::size_t lanes = weights.addends().size();
  const auto store = [&](std::size_t index, double value) {
    product.kernel->pack_addend(value, addends_.data() + index * kernels::kAddendBytes);
  };
  if (product.kernel_input() == Element::kBit) rows_.resize(geometry.out_pixels());
  if (weights.padding_terms().empty()) {
    if (lanes > 0) addends_ = AlignedBytes(lanes * kernels::kAddendBytes);
    for (std::size_t lane = 0; lane < lanes; ++lane) store(lane, weights.addends()[lane]);
    return;
  }
  const BorderClasses ys(product.window.y, static_cast<std::int64_t>(geometry.height));
  const BorderClasses xs(product.window.x, static_cast<std::int64_t>(geometry.width));
  auto row = rows_.begin();
  for (const std::size_t y : ys.class_of) {
    for (const std::size_t x : xs.class_of) *row++ = (y * xs.inside.size() + x) * lanes;
  }
  addends_ = AlignedBytes(ys.inside.size() * xs.inside.size() * lanes * kernels::kAddendBytes);
  SummedArea terms(product.filter);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    terms.fill(&weights.padding_terms()[lane * product.filter.taps()]);
    std::size_t index = lane;
    for (const Range& y : ys.inside) {
      for (const Range& x : xs.inside) {
        store(index, weights.addends()[lane] + terms.outside(y, x));
        index += lanes;
      }
    }
  }
}

}  // namespace dabnn
