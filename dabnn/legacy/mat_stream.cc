// Apart from the rest, since iostreams would add 200 kB to Android's library.
#include <algorithm>
#include <ostream>

#include "dabnn/mat.h"

namespace bnn {

std::ostream& operator<<(std::ostream& out, const Mat& mat) {
  constexpr std::size_t kShown = 10;
  out << mat.name << " [" << mat.n << ", " << mat.h << ", " << mat.w << ", " << mat.c << "]:";
  for (std::size_t i = 0; i < std::min(mat.total(), kShown); ++i) out << ' ' << mat[i];
  return out << (mat.total() > kShown ? " ..." : "");
}

}  // namespace bnn
