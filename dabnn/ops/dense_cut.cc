#include "dense_cut.h"

#include <algorithm>
#include <array>

namespace dabnn {
namespace {

const char* find_obstacle(const Conv& conv, const ConvLayout& layout) {
  if (layout.format == InputFormat::kFloats)
    return "it is a float layer; onnx2bnn --int8 would let it move";
  const Window& window = layout.window;
  const bool whole_image = !window.has_padding() && window.taps() == layout.height * layout.width;
  if (conv.groups > 1 || (window != Window{} && !whole_image))
    return "it has groups, padding or gaps";
  if (!conv.weight_offset.empty()) return "its weights are not symmetric";
  if (conv.binarizer && !layout.whole_sums) return "its input's levels are not symmetric";
  return nullptr;
}

}  // namespace

DenseCut::DenseCut(const Conv& conv, const Convolver& convolver, const std::vector<View>& inputs,
                   const kernels::Registry& registry)
    : convolver_(convolver),
      inputs_(inputs),
      obstacle_(find_obstacle(conv, convolver.layout())),
      flip_(conv.quantizer ? quantized_flip(registry) : 0),
      finish_(registry.with(&kernels::KernelSet::finish).finish) {
  if (obstacle_ != nullptr) return;
  const ConvLayout& layout = convolver.layout();
  shape_ = {conv.binarizer.has_value(), inputs.size() * layout.images * layout.out_pixels(),
            layout.window.taps() * layout.pixel_bytes, layout.group_outputs};
  if (conv.binarizer) offsets_ = conv.binarizer->offset;
  if (conv.quantizer)
    offsets_.assign(layout.group_inputs, -static_cast<float>(conv.quantizer->zero_point));
}

std::vector<std::int32_t> DenseCut::constants() const {
  const ConvLayout& layout = convolver_.layout();
  std::vector<std::uint8_t> filter(shape_.row_bytes);
  std::vector<std::int32_t> result;
  for (std::size_t o = 0; o < shape_.filters; ++o) {
    read_filter(o, filter.data());
    std::int64_t constant = shape_.binary ? layout.window.taps() * offsets_.size() : 0;
    for (std::size_t tap = 0; tap < filter.size(); tap += layout.pixel_bytes) {
      for (std::size_t c = 0; c < offsets_.size(); ++c) {
        const int weight = shape_.binary ? 2 * (filter[tap + c / 8] >> c % 8 & 1) - 1
                                         : static_cast<std::int8_t>(filter[tap + c]);
        constant += weight * static_cast<int>(offsets_[c]);
      }
    }
    result.push_back(static_cast<std::int32_t>(constant));
  }
  return result;
}

void DenseCut::read_filter(std::size_t index, std::uint8_t* bytes) const {
  convolver_.filters().read_back(convolver_.layout(), index, bytes);
}

void DenseCut::read_inputs(const Context& context, std::uint8_t* rows, std::size_t stride) const {
  for (const View& plane : inputs_) {
    const std::uint8_t* from = context.data<std::uint8_t>(plane);
    for (std::size_t row = 0; row < shape_.rows / inputs_.size();
         ++row, from += shape_.row_bytes, rows += stride) {
      std::transform(from, from + shape_.row_bytes, rows,
                     [flip = flip_](std::uint8_t x) { return x ^ flip; });
    }
  }
}

void DenseCut::finish(const Context& context, const std::int32_t* sums, std::size_t stride,
                      const std::vector<std::int32_t>& constants) const {
  const kernels::Epilogue epilogue = convolver_.tail().bind(context);
  const std::size_t rows = shape_.rows / inputs_.size();
  const std::size_t last_plane = (shape_.rows - rows) * stride;
  std::array<float, 256> values;
  for (std::size_t row = 0; row < rows; ++row, sums += stride) {
    for (std::size_t first = 0; first < shape_.filters; first += values.size()) {
      const std::size_t count = std::min(values.size(), shape_.filters - first);
      for (std::size_t o = first; o < first + count; ++o) {
        // A differing bit takes 2 off: 1 in each plane, or twice in the only one.
        const std::int64_t sum =
            shape_.binary ? -std::int64_t{sums[o]} - sums[last_plane + o] : sums[o];
        values[o - first] = static_cast<float>(static_cast<std::int32_t>(sum + constants[o]));
      }
      const kernels::Epilogue e = epilogue.from(row, first);
      finish_({values.data(), 0, 1, count}, e);
      convolver_.tail().complete(e, 1, count);
    }
  }
}

}  // namespace dabnn
