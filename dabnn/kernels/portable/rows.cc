// The row kernels on the compiler's own vectors, which it lowers to whatever the CPU has.
#include "simd/rows.h"

#include "portable/portable.h"

namespace dabnn::kernels {
namespace {

// neon/vector.h says what each operation does.
struct AnyVector {
  using Floats [[gnu::vector_size(16)]] = float;
  using Integers [[gnu::vector_size(16)]] = std::int32_t;
  using Doubles [[gnu::vector_size(16)]] = double;
  static constexpr int kLanes = 4;

  static Floats load(const float* from) { return load_unaligned<Floats>(from); }
  static void store(float* to, Floats x) { store_unaligned(to, x); }
  static Floats splat(float x) { return Floats{x, x, x, x}; }
  static Floats add(Floats a, Floats b) { return a + b; }
  static Floats multiply(Floats a, Floats b) { return a * b; }
  static Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
  static Floats clamp(Floats x, Floats low, Floats high) {
    return x < low ? low : (x > high ? high : x);
  }
  static void widen(Floats x, Doubles& low, Doubles& high) {
    low = Doubles{x[0], x[1]};
    high = Doubles{x[2], x[3]};
  }
};

}  // namespace

constinit const RowKernels kPortableRows = kRowKernels<AnyVector>;

}  // namespace dabnn::kernels
