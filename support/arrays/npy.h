// NumPy's .npy files, which are how tensors reach and leave the commands. A file is a short text
// header and then raw values, so rows are read as they are needed and a data set may exceed memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dabnn/status.h"
#include "dabnn/tensor.h"
#include "file.h"
#include "shape.h"

namespace dabnn {

// Reads floats, integers and booleans of any width, byte order and memory order, as row-major
// floats. It holds a few megabytes of the file at a time.
class NpyFile {
 public:
  static Result<NpyFile> open(const std::string& path);

  const std::string& path() const { return path_; }
  const Shape& shape() const { return header_.shape; }
  bool holds_bytes() const { return header_.type == "u1"; }
  // Rows lie along the first axis. A scalar is one row.
  std::size_t rows() const { return shape().empty() ? 1 : shape()[0]; }
  Shape row_shape() const { return {shape().begin() + (shape().empty() ? 0 : 1), shape().end()}; }

  // The values last until the next call.
  Result<std::span<const float>> read(std::size_t first_row, std::size_t count);

 private:
  struct Header {
    Shape shape;
    std::string type;  // such as "f4"
    bool big_endian = false;
    bool column_major = false;
    std::uint64_t data_at = 0;
  };

  NpyFile(std::string path, OpenFile file, Header header);
  static Result<Header> read_header(const OpenFile& file);
  Status decode(std::uint64_t first, std::span<float> values) const;
  Status load(std::size_t first_row, std::size_t count);

  std::string path_;
  OpenFile file_;
  Header header_;
  std::size_t row_elements_;
  std::size_t first_held_ = 0;
  std::size_t rows_held_ = 0;
  std::vector<float> held_;
};

// What comes before the row-major values in a file.
std::string npy_header(ElementType type, const Shape& shape);

}  // namespace dabnn
