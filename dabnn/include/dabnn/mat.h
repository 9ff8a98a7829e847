// The tensor of JDAI-CV/dabnn's API; see net.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "dabnn/export.h"

namespace bnn {

enum class DataType : std::uint8_t { Float, Bit };

// Dense floats, in NHWC order.
class Mat {
 public:
  // Holds zeros.
  DABNN_API Mat(int images, int height, int width, int channels, std::string label);
  Mat(const Mat&) = delete;
  Mat& operator=(const Mat&) = delete;

  std::size_t total() const { return values_.size(); }
  bool empty() const { return values_.empty(); }

  template <class T>
  operator T*() {
    return static_cast<T*>(data);
  }
  template <class T>
  operator const T*() const {
    return static_cast<const T*>(data);
  }
  template <class Index>
  float& operator[](Index index) {
    return values_[index];
  }
  template <class Index>
  const float& operator[](Index index) const {
    return values_[index];
  }

  // The address of a pixel's first channel.
  template <class T>
  T* point(int image, int y, int x) const {
    return static_cast<T*>(data) + ((static_cast<std::size_t>(image) * h + y) * w + x) * c;
  }
  template <class T>
  T* point(int y, int x) const {
    return point<T>(0, y, x);
  }

  // Writes one value on each line, by default to the file `name` + ".mat".
  DABNN_API void dump(const std::string& filename = "") const;
  // Whether the shapes are equal, and the values within 1e-5.
  DABNN_API bool operator==(const Mat& other) const;

  void* data = nullptr;
  int n;
  int h;
  int w;
  int c;
  int elem_c;
  int dims = 4;
  std::size_t elemsize = sizeof(float);
  std::size_t hstep;  // floats from row to row
  DataType data_type = DataType::Float;
  std::string name;

 private:
  std::vector<float> values_;
};

// Prints the shape and the first few values.
DABNN_API std::ostream& operator<<(std::ostream& out, const Mat& mat);

}  // namespace bnn
