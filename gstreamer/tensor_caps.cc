#include "tensor_caps.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "errors.h"

namespace dabnn::gst {
namespace {

template <class T>
constexpr TensorType tensor_type(const char* name) {
  return {name, sizeof(T), [](const std::uint8_t* element) {
            T value;
            std::memcpy(&value, element, sizeof value);
            return static_cast<double>(value);
          }};
}

constexpr std::array kTensorTypes{
    tensor_type<float>("float32"),      tensor_type<double>("float64"),
    tensor_type<std::int8_t>("int8"),   tensor_type<std::uint8_t>("uint8"),
    tensor_type<std::int16_t>("int16"), tensor_type<std::uint16_t>("uint16"),
    tensor_type<std::int32_t>("int32"), tensor_type<std::uint32_t>("uint32"),
    tensor_type<std::int64_t>("int64"), tensor_type<std::uint64_t>("uint64")};

// A comma would end the field in a pipeline's description, so NNStreamer also takes a full stop.
constexpr const char* kBetweenTensors = ",.";

Result<Shape> parse_dimensions(const std::string& dimensions) {
  Shape shape;
  for (const std::string& word : split(dimensions, ":")) {
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), size);
    if (error != std::errc() || *end != 0 || size < 0)
      return invalid_argument(in_quotes(dimensions), " are not a tensor's dimensions");
    shape.push_back(size);
  }
  // Releases of NNStreamer pad to their highest rank with ones or with zeros.
  while (!shape.empty() && shape.back() == 0) shape.pop_back();
  while (shape.size() > 4 && shape.back() == 1) shape.pop_back();
  if (shape.empty() || std::ranges::count(shape, 0) > 0)
    return invalid_argument("a tensor of dimensions ", in_quotes(dimensions), " is empty");
  // Older releases need four.
  if (shape.size() < 4) shape.resize(4, 1);
  std::ranges::reverse(shape);
  DABNN_RETURN_IF_ERROR(check_limits(shape));
  return shape;
}

std::string dimensions_of(const TensorFormat& format) {
  std::string words;
  for (const std::int64_t size :
       with_rank(format.shape, std::max<std::size_t>(4, format.shape.size())))
    words = text(size, words.empty() ? "" : ":", words);
  return words;
}

template <class Describe>
std::string list_of(const TensorFormats& formats, Describe word_for) {
  std::string words;
  for (const TensorFormat& format : formats)
    words += text(words.empty() ? "" : ",", word_for(format));
  return words;
}

// Caps from a pipeline's description hold a lone number as an integer.
std::string field_text(const GstStructure* structure, const char* field) {
  if (gint number = 0; gst_structure_get_int(structure, field, &number) == TRUE)
    return text(number);
  const gchar* words = gst_structure_get_string(structure, field);
  return words != nullptr ? words : "";
}

}  // namespace

const TensorType* find_tensor_type(std::string_view name) {
  const auto found = std::ranges::find(kTensorTypes, name, &TensorType::name);
  return found != kTensorTypes.end() ? &*found : nullptr;
}

TensorFormat format_of(const TensorInfo& tensor) {
  const ElementType type = tensor.type == ElementType::kBool ? ElementType::kUInt8 : tensor.type;
  return {find_tensor_type(element_type_name(type)), tensor.shape};
}

std::string describe(const TensorFormat& format) {
  return text(format.type->name, " ", dimensions_of(format));
}

bool shapes_agree(const Shape& a, const Shape& b) {
  std::array both{a, b};
  for (Shape& shape : both) std::erase(shape, 1);
  if (both[0].size() <= 1 || both[1].size() <= 1) return element_count(a) == element_count(b);
  return both[0] == both[1];
}

bool is_tensors(const GstStructure* structure) {
  return gst_structure_has_name(structure, "other/tensors") == TRUE;
}

Result<TensorFormats> parse_tensor_caps(const GstCaps* caps) {
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  const auto types = split(field_text(structure, "types"), kBetweenTensors);
  const auto dimensions = split(field_text(structure, "dimensions"), kBetweenTensors);
  gint count = static_cast<gint>(types.size());
  gst_structure_get_int(structure, "num_tensors", &count);
  if (types.empty() || types.size() > kMostTensors || std::ssize(types) != count ||
      dimensions.size() != types.size()) {
    return invalid_argument("the caps need `types` and `dimensions`, as strings, for each of 1 to ",
                            kMostTensors, " tensors, but num_tensors is ", count, ", with ",
                            types.size(), " types and ", dimensions.size(), " dimensions");
  }
  TensorFormats formats;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const TensorType* type = find_tensor_type(types[i]);
    if (type == nullptr)
      return invalid_argument("dabnn reads no tensors of type ", in_quotes(types[i]));
    DABNN_ASSIGN_OR_RETURN(Shape shape, parse_dimensions(dimensions[i]));
    formats.push_back({type, std::move(shape)});
  }
  return formats;
}

GstStructure* at_rate_of(const GstStructure* like, const char* caps) {
  GstStructure* structure = gst_structure_from_string(caps, nullptr);
  const GValue* rate = gst_structure_get_value(like, "framerate");
  if (rate != nullptr && gst_value_is_fixed(rate) == TRUE)
    gst_structure_set_value(structure, "framerate", rate);
  return structure;
}

GstStructure* any_tensors(const GstStructure* input) {
  const std::string caps = text(kTensorCaps, ", num_tensors = (int) [ 1, ", kMostTensors,
                                " ], framerate = (fraction) [ 0, max ]");
  return at_rate_of(input, caps.c_str());
}

Owned<GstCaps> fixate_tensor_caps(const GstCaps* allows, const TensorFormats& formats) {
  GstCaps* caps = gst_caps_copy_nth(allows, 0);
  GstStructure* structure = gst_caps_get_structure(caps, 0);
  gst_structure_fixate_field_nearest_int(structure, "num_tensors",
                                         static_cast<int>(formats.size()));
  const auto fix = [&](const char* field, const std::string& words) {
    if (gst_structure_has_field(structure, field) == TRUE) {
      gst_structure_fixate_field_string(structure, field, words.c_str());
    } else {
      gst_structure_set(structure, field, G_TYPE_STRING, words.c_str(), nullptr);
    }
  };
  fix("types", list_of(formats, [](const TensorFormat& format) { return format.type->name; }));
  fix("dimensions", list_of(formats, dimensions_of));
  return Owned<GstCaps>(gst_caps_fixate(caps));
}

Status check_tensor_caps(const GstCaps* caps, const TensorFormats& formats) {
  const auto agree = [](const TensorFormat& a, const TensorFormat& b) {
    return a.type == b.type && shapes_agree(a.shape, b.shape);
  };
  const Result<TensorFormats> asked = parse_tensor_caps(caps);
  if (asked.ok() && std::ranges::equal(asked.value(), formats, agree)) return {};
  return invalid_argument("the output is ", list_of(formats, describe),
                          ", but the next element takes ",
                          Owned<gchar>(gst_caps_to_string(caps)).get());
}

std::vector<double> values_of(const TensorType& type, const TensorBytes& tensor) {
  std::vector<double> values(tensor.size() / type.bytes);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = type.read(&tensor[i * type.bytes]);
  return values;
}

Status read_tensors(GstBuffer* buffer, const TensorFormats& formats,
                    std::vector<TensorBytes>& tensors) {
  std::uint64_t total = 0;
  for (const TensorFormat& format : formats) total += format.bytes();
  if (total != gst_buffer_get_size(buffer)) {
    return invalid_argument("a buffer has ", gst_buffer_get_size(buffer),
                            " bytes, but its caps say ", total);
  }
  const bool has_one_each = gst_buffer_n_memory(buffer) == formats.size();
  tensors.resize(formats.size());
  std::size_t offset = 0;
  for (guint i = 0; i < formats.size(); ++i) {
    const std::size_t bytes = formats[i].bytes();
    if (has_one_each && gst_buffer_peek_memory(buffer, i)->size != bytes)
      return invalid_argument("tensor ", i, " of a buffer is not ", bytes,
                              " bytes, as its caps say");
    tensors[i].resize(bytes);
    if (gst_buffer_extract(buffer, offset, tensors[i].data(), bytes) != bytes)
      return invalid_argument("a buffer's memory can't be read");
    offset += bytes;
  }
  return {};
}

Owned<GstBuffer> make_tensor_buffer(std::span<const TensorBytes> tensors) {
  Owned<GstBuffer> buffer(gst_buffer_new());
  std::size_t offset = 0;
  for (const TensorBytes& bytes : tensors) {
    gst_buffer_append_memory(buffer.get(), gst_allocator_alloc(nullptr, bytes.size(), nullptr));
    offset += gst_buffer_fill(buffer.get(), offset, bytes.data(), bytes.size());
  }
  return buffer;
}

}  // namespace dabnn::gst
