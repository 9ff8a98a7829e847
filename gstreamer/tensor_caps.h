// NNStreamer's way of carrying tensors through a pipeline, in its static format:
//
//   other/tensors, format=static, num_tensors=2, types="uint8,float32",
//       dimensions="3:224:224:1,10:1:1:1", framerate=30/1
//
// Dimensions go from the innermost to the outermost, the reverse of a shape. A buffer has one
// GstMemory for each tensor.
#pragma once

#include <span>
#include <vector>

#include "glue.h"
#include "shape.h"

namespace dabnn::gst {

// GstBuffer holds no more memories than this.
constexpr std::size_t kMostTensors = 16;
// It asks for no more, so that caps which leave out the rate or the count are still complete.
constexpr const char* kTensorCaps = "other/tensors, format = (string) static";

struct TensorType {
  const char* name;
  std::size_t bytes;
  double (*read)(const std::uint8_t* element);
};

// Of one tensor in a stream.
struct TensorFormat {
  const TensorType* type;
  Shape shape;

  std::size_t bytes() const { return element_count(shape) * type->bytes; }
};
using TensorFormats = std::vector<TensorFormat>;

// Null if there is none of that name.
const TensorType* find_tensor_type(std::string_view name);
// Booleans go as uint8.
TensorFormat format_of(const TensorInfo& tensor);
// Writes "float32 28:28:1:1".
std::string describe(const TensorFormat& format);
// Sizes of 1 don't count, and a flat list fits any shape of its length.
bool shapes_agree(const Shape& a, const Shape& b);

bool is_tensors(const GstStructure* structure);
Result<TensorFormats> parse_tensor_caps(const GstCaps* caps);

// Parses `caps`, and gives them the frame rate of `like`, if that is fixed.
GstStructure* at_rate_of(const GstStructure* like, const char* caps);
// What an element may put out for such an input, with every field that NNStreamer expects.
GstStructure* any_tensors(const GstStructure* input);
// Fixes the first of the caps that a peer `allows` to carry `formats`. Where the peer spells the
// types or dimensions out, its spelling stays, since caps compare them as strings.
Owned<GstCaps> fixate_tensor_caps(const GstCaps* allows, const TensorFormats& formats);
// Whether fixed caps describe `formats`.
Status check_tensor_caps(const GstCaps* caps, const TensorFormats& formats);

using TensorBytes = std::vector<std::uint8_t>;

std::vector<double> values_of(const TensorType& type, const TensorBytes& tensor);

// Copies each tensor out, to aligned memory. They may also lie end to end in one GstMemory.
Status read_tensors(GstBuffer* buffer, const TensorFormats& formats,
                    std::vector<TensorBytes>& tensors);
Owned<GstBuffer> make_tensor_buffer(std::span<const TensorBytes> tensors);

}  // namespace dabnn::gst
