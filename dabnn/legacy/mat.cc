#include "dabnn/mat.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

namespace bnn {

Mat::Mat(int images, int height, int width, int channels, std::string label)
    : n(images),
      h(height),
      w(width),
      c(channels),
      elem_c(channels),
      hstep(static_cast<std::size_t>(width) * channels),
      name(std::move(label)),
      values_(hstep * height * images) {
  data = values_.data();
}

void Mat::dump(const std::string& filename) const {
  const std::string path = filename.empty() ? name + ".mat" : filename;
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr) throw std::runtime_error("cannot open " + path);
  for (const float value : values_) std::fprintf(file, "%g\n", value);
  const bool failed = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || failed) throw std::runtime_error("cannot write " + path);
}

bool Mat::operator==(const Mat& other) const {
  const auto is_close = [](float a, float b) { return a == b || std::abs(a - b) <= 1e-5F; };
  return n == other.n && h == other.h && w == other.w &&
         std::ranges::equal(values_, other.values_, is_close);
}

}  // namespace bnn
