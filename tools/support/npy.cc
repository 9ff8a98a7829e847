#include "npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <numeric>
#include <optional>

#include "errors.h"
#include "evaluate.h"
#include "file.h"
#include "half.h"

namespace dabnn {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// Returns the header from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return header.substr(std::min(header.find_first_not_of(": ", colon), header.size()));
}

std::optional<Shape> parse_shape(std::string_view value) {
  if (!value.starts_with('(')) return std::nullopt;
  Shape shape;
  while (true) {
    // Python 2 wrote an L after each number.
    value.remove_prefix(std::min(value.find_first_not_of("(, L"), value.size()));
    if (value.starts_with(')')) return shape;
    const auto [end, error] =
        std::from_chars(value.data(), value.data() + value.size(), shape.emplace_back());
    if (error != std::errc()) return std::nullopt;
    value.remove_prefix(end - value.data());
  }
}

template <class T>
bool decode_as(const std::uint8_t* data, bool swap, bool half, std::vector<float>& values) {
  for (float& value : values) {
    std::array<std::uint8_t, sizeof(T)> bytes;
    std::memcpy(bytes.data(), data, sizeof(T));
    if (swap) std::reverse(bytes.begin(), bytes.end());
    T stored;
    std::memcpy(&stored, bytes.data(), sizeof(T));
    value = half ? half_to_float(static_cast<std::uint16_t>(stored)) : static_cast<float>(stored);
    data += sizeof(T);
  }
  return true;
}

bool decode(std::string_view type, const std::uint8_t* data, bool swap,
            std::vector<float>& values) {
  const auto is = [&]<class T>(std::string_view name, T) {
    return type == name && decode_as<T>(data, swap, type == "f2", values);
  };
  return is("f4", float{}) || is("f8", double{}) || is("f2", std::uint16_t{}) ||
         is("b1", std::uint8_t{}) || is("u1", std::uint8_t{}) || is("i1", std::int8_t{}) ||
         is("u2", std::uint16_t{}) || is("i2", std::int16_t{}) || is("u4", std::uint32_t{}) ||
         is("i4", std::int32_t{}) || is("u8", std::uint64_t{}) || is("i8", std::int64_t{});
}

void to_row_major(Array& array) {
  Shape order(array.shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const Shape stored_shape = permuted(array.shape, order);
  const std::vector<float> stored = array.values;
  const float* input = stored.data();
  evaluate<float>(Transpose{order},
                  {{&stored_shape, 1}, {&input, 1}, array.shape, array.values.data()});
}

}  // namespace

Result<Array> parse_npy(std::span<const std::uint8_t> bytes) {
  const std::string_view file(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (file.starts_with("PK"))
    return invalid_argument("this is an .npz archive; save one array with numpy.save");
  if (!file.starts_with(kMagic) || file.size() < 12)
    return invalid_argument("this is not a .npy file");
  const std::size_t header_at = bytes[kMagic.size()] == 1 ? 10 : 12;
  std::uint32_t header_size = 0;
  std::memcpy(&header_size, &bytes[8], header_at - 8);
  if (header_size > file.size() - header_at)
    return invalid_argument("the file is truncated in its header");
  const std::string_view header = file.substr(header_at, header_size);

  const std::optional<Shape> shape = parse_shape(value_of(header, "shape"));
  const std::string_view descr = value_of(header, "descr").substr(0, 5);  // such as '<f4'
  if (!shape || descr.size() < 5) return invalid_argument("the file's header is damaged");
  DABNN_RETURN_IF_ERROR(check_limits(*shape));
  const std::string_view type = descr.substr(2, 2);
  std::vector<float> none;
  if (descr.front() != descr.back() || !decode(type, nullptr, false, none)) {
    return invalid_argument("its values are not plain floats, integers or booleans");
  }
  const std::uint64_t needed = std::uint64_t{element_count(*shape)} * (type[1] - '0');
  const auto data = bytes.subspan(header_at + header_size);
  if (data.size() < needed) {
    return invalid_argument("the file is truncated: shape ", *shape, " needs ", needed,
                            " bytes, and it has ", data.size());
  }
  Array array{*shape, std::vector<float>(element_count(*shape))};
  decode(type, data.data(), descr[1] == '>', array.values);
  if (value_of(header, "fortran_order").starts_with("True")) to_row_major(array);
  return array;
}

Result<Array> read_npy(const std::string& path) {
  DABNN_ASSIGN_OR_RETURN(const auto bytes, read_file(path, INT32_MAX));
  auto array = parse_npy(bytes);
  if (!array.ok()) return within(path, array.status());
  return array;
}

std::string npy_header(ElementType type, const Shape& shape) {
  constexpr std::array kDescriptions{"<f4", "|u1", "|i1", "<i4", "<i8", "|b1"};
  std::string sizes;
  for (const std::int64_t size : shape) sizes += text(size, ", ");
  std::string header = text("{'descr': '", kDescriptions[static_cast<int>(type)],
                            "', 'fortran_order': False, 'shape': (", sizes, "), }");
  constexpr std::size_t kPreamble = 10;
  header.resize(round_up<std::size_t>(kPreamble + header.size() + 1, 64) - kPreamble, ' ');
  header.back() = '\n';
  const std::string version_and_size{1, 0, static_cast<char>(header.size()),
                                     static_cast<char>(header.size() >> 8)};
  return text(kMagic, version_and_size, header);
}

}  // namespace dabnn
