#include "dabnn/mat.h"

#include <algorithm>
#include <cmath>
#include <fstream>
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
  std::ofstream file(path);
  for (const float value : values_) file << value << '\n';
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

bool Mat::operator==(const Mat& other) const {
  const auto is_close = [](float a, float b) { return a == b || std::abs(a - b) <= 1e-5F; };
  return n == other.n && h == other.h && w == other.w &&
         std::ranges::equal(values_, other.values_, is_close);
}

std::ostream& operator<<(std::ostream& out, const Mat& mat) {
  constexpr std::size_t kShown = 10;
  out << mat.name << " [" << mat.n << ", " << mat.h << ", " << mat.w << ", " << mat.c << "]:";
  for (std::size_t i = 0; i < std::min(mat.total(), kShown); ++i) out << ' ' << mat[i];
  return out << (mat.total() > kShown ? " ..." : "");
}

}  // namespace bnn
