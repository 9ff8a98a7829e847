#include "npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <numeric>
#include <optional>

#include "errors.h"
#include "evaluate.h"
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
bool decode_as(const std::uint8_t* data, bool swap, bool half, std::span<float> values) {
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

bool decode_type(std::string_view type, const std::uint8_t* data, bool swap,
                 std::span<float> values) {
  const auto is = [&]<class T>(std::string_view name, T) {
    return type == name && decode_as<T>(data, swap, type == "f2", values);
  };
  return is("f4", float{}) || is("f8", double{}) || is("f2", std::uint16_t{}) ||
         is("b1", std::uint8_t{}) || is("u1", std::uint8_t{}) || is("i1", std::int8_t{}) ||
         is("u2", std::uint16_t{}) || is("i2", std::int16_t{}) || is("u4", std::uint32_t{}) ||
         is("i4", std::int32_t{}) || is("u8", std::uint64_t{}) || is("i8", std::int64_t{});
}

std::vector<float> to_row_major(const Shape& shape, const std::vector<float>& stored) {
  Shape order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const Shape stored_shape = permuted(shape, order);
  std::vector<float> values(stored.size());
  const float* input = stored.data();
  evaluate<float>(Transpose{order}, {{&stored_shape, 1}, {&input, 1}, shape, values.data()});
  return values;
}

}  // namespace

NpyFile::NpyFile(std::string path, OpenFile file, Header header)
    : path_(std::move(path)),
      file_(std::move(file)),
      header_(std::move(header)),
      row_elements_(element_count(row_shape())) {}

Result<NpyFile::Header> NpyFile::read_header(const OpenFile& file) {
  constexpr std::uint64_t kLongestHeader = 1 << 16;
  DABNN_ASSIGN_OR_RETURN(const auto bytes, read_range(file.descriptor.number(), 0,
                                                      std::min(file.size, kLongestHeader)));
  const std::string_view start(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (start.starts_with("PK"))
    return invalid_argument("this is an .npz archive; save one array with numpy.save");
  if (!start.starts_with(kMagic) || start.size() < 12)
    return invalid_argument("this is not a .npy file");
  const std::size_t header_at = bytes[kMagic.size()] == 1 ? 10 : 12;
  std::uint32_t header_size = 0;
  std::memcpy(&header_size, &bytes[8], header_at - 8);
  if (header_size > start.size() - header_at)
    return invalid_argument("the file is truncated or damaged in its header");
  const std::string_view fields = start.substr(header_at, header_size);

  const std::optional<Shape> shape = parse_shape(value_of(fields, "shape"));
  const std::string_view descr = value_of(fields, "descr").substr(0, 5);  // such as '<f4'
  if (!shape || descr.size() < 5) return invalid_argument("the file's header is damaged");
  const Header header{*shape, std::string(descr.substr(2, 2)), descr[1] == '>',
                      value_of(fields, "fortran_order").starts_with("True"),
                      header_at + header_size};
  if (descr.front() != descr.back() || !decode_type(header.type, nullptr, false, {}))
    return invalid_argument("its values are not plain floats, integers or booleans");
  // A data set can be larger than any tensor, so its first axis has a limit of its own.
  Shape one_row = with_rank(*shape, 1);
  const std::int64_t rows = std::exchange(one_row[0], 1);
  DABNN_RETURN_IF_ERROR(check_limits({rows}));
  DABNN_RETURN_IF_ERROR(check_limits(one_row));
  const std::uint64_t needed =
      rows * std::uint64_t{element_count(one_row)} * (header.type[1] - '0');
  if (file.size - header.data_at >= needed) return header;
  return invalid_argument("the file is truncated: shape ", *shape, " needs ", needed,
                          " bytes, and it has ", file.size - header.data_at);
}

Result<NpyFile> NpyFile::open(const std::string& path) {
  DABNN_ASSIGN_OR_RETURN(OpenFile file, open_regular_file(path));
  auto header = read_header(file);
  if (!header.ok()) return within(path, header.status());
  return NpyFile(path, std::move(file), std::move(header).value());
}

Status NpyFile::decode(std::uint64_t first, std::span<float> values) const {
  const std::uint64_t size = header_.type[1] - '0';
  const auto bytes =
      read_range(file_.descriptor.number(), header_.data_at + first * size, values.size() * size);
  if (!bytes.ok()) return within(path_, bytes.status());
  decode_type(header_.type, bytes->data(), header_.big_endian, values);
  return {};
}

Status NpyFile::load(std::size_t first_row, std::size_t count) {
  Shape block = with_rank(shape(), 1);
  block[0] = static_cast<std::int64_t>(count);
  DABNN_RETURN_IF_ERROR(check_limits(block));
  rows_held_ = 0;
  held_.resize(count * row_elements_);
  if (!header_.column_major || count == rows()) {
    DABNN_RETURN_IF_ERROR(decode(std::uint64_t{first_row} * row_elements_, held_));
  } else {
    for (std::size_t i = 0; i < row_elements_; ++i) {
      DABNN_RETURN_IF_ERROR(decode(std::uint64_t{i} * rows() + first_row,
                                   std::span(held_).subspan(i * count, count)));
    }
  }
  if (header_.column_major && !held_.empty()) held_ = to_row_major(block, held_);
  first_held_ = first_row;
  rows_held_ = count;
  return {};
}

Result<std::span<const float>> NpyFile::read(std::size_t first_row, std::size_t count) {
  if (first_row > rows() || count > rows() - first_row)
    return invalid_argument(path_, " has only ", rows(), " rows");
  if (first_row < first_held_ || first_row + count > first_held_ + rows_held_) {
    constexpr std::size_t kBlockElements = 1 << 20;
    const std::size_t ahead = kBlockElements / std::max<std::size_t>(row_elements_, 1);
    DABNN_RETURN_IF_ERROR(load(first_row, std::clamp(ahead, count, rows() - first_row)));
  }
  return std::span<const float>(held_).subspan((first_row - first_held_) * row_elements_,
                                               count * row_elements_);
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
