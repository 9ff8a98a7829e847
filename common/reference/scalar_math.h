// What the element-wise operators compute on one value.
//
// Each `with_function` hands `use` a lambda for the operator's kind, so that a loop over a tensor
// is compiled once per kind and has no switch inside.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "operators.h"

namespace dabnn {

// Keeps NaN. With `low` above `high` it gives `high`, as ONNX's Clip does.
template <class T>
T clip(T x, T low, T high) {
  return std::min(std::max(x, low), high);
}

template <class T, class Use>
auto with_function(const Unary& op, Use use) {
  const T a = op.alpha;
  const T b = op.beta;
  constexpr T kHalf = 0.5;
  switch (op.kind) {
    case UnaryKind::kClip:
      break;
    case UnaryKind::kAbs:
      return use([](T x) { return std::abs(x); });
    case UnaryKind::kSign:
      return use([](T x) { return x > 0 ? T{1} : (x < 0 ? T{-1} : x + 0); });
    case UnaryKind::kFloor:
      return use([](T x) { return std::floor(x); });
    case UnaryKind::kCeil:
      return use([](T x) { return std::ceil(x); });
    case UnaryKind::kRound:
      return use([](T x) { return std::nearbyint(x); });
    case UnaryKind::kTrunc:
      return use([](T x) { return std::trunc(x); });
    case UnaryKind::kSqrt:
      return use([](T x) { return std::sqrt(x); });
    case UnaryKind::kExp:
      return use([](T x) { return std::exp(x); });
    case UnaryKind::kLog:
      return use([](T x) { return std::log(x); });
    case UnaryKind::kErf:
      return use([](T x) { return std::erf(x); });
    case UnaryKind::kTanh:
      return use([](T x) { return std::tanh(x); });
    case UnaryKind::kSigmoid:
      return use([](T x) { return 1 / (1 + std::exp(-x)); });
    case UnaryKind::kElu:
      return use([a](T x) { return x < 0 ? a * std::expm1(x) : x; });
    case UnaryKind::kGelu:
      return use([](T x) { return kHalf * x * std::erfc(-x / std::numbers::sqrt2_v<T>); });
    case UnaryKind::kGeluTanh:
      return use([](T x) {
        constexpr T kRootOfTwoOverPi = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
        constexpr T kCubic = 0.044715;
        return kHalf * x * (1 + std::tanh(kRootOfTwoOverPi * (x + kCubic * x * x * x)));
      });
    case UnaryKind::kHardSigmoid:
      return use([a, b](T x) { return clip<T>(a * x + b, 0, 1); });
    case UnaryKind::kHardSwish:
      return use([](T x) { return x * clip<T>(x / 6 + kHalf, 0, 1); });
    case UnaryKind::kSoftplus:
      return use([](T x) { return std::max<T>(x, 0) + std::log1p(std::exp(-std::abs(x))); });
    case UnaryKind::kSin:
      return use([](T x) { return std::sin(x); });
    case UnaryKind::kCos:
      return use([](T x) { return std::cos(x); });
  }
  return use([a, b](T x) { return clip(x, a, b); });
}

template <class T, class Use>
auto with_function(const Combine& op, Use use) {
  switch (op.kind) {
    case CombineKind::kAdd:
      break;
    case CombineKind::kSub:
      return use([](T x, T y) { return x - y; });
    case CombineKind::kMul:
      return use([](T x, T y) { return x * y; });
    case CombineKind::kDiv:
      return use([](T x, T y) { return x / y; });
    case CombineKind::kPow:
      return use([](T x, T y) { return y == 2 ? x * x : std::pow(x, y); });
    case CombineKind::kMax:
      return use([](T x, T y) { return x < y || std::isnan(y) ? y : x; });
    case CombineKind::kMin:
      return use([](T x, T y) { return y < x || std::isnan(y) ? y : x; });
    case CombineKind::kPRelu:
      return use([](T x, T slope) { return x < 0 ? x * slope : x; });
    case CombineKind::kEqual:
      return use([](T x, T y) { return static_cast<T>(x == y); });
    case CombineKind::kLess:
      return use([](T x, T y) { return static_cast<T>(x < y); });
    case CombineKind::kLessOrEqual:
      return use([](T x, T y) { return static_cast<T>(x <= y); });
    case CombineKind::kRemainder:
      return use([](T x, T y) { return std::fmod(x, y); });
  }
  return use([](T x, T y) { return x + y; });
}

template <class T>
T compute(const Unary& op, T x) {
  return with_function<T>(op, [x](auto function) -> T { return function(x); });
}

template <class T>
T compute(const Combine& op, T x, T y) {
  return with_function<T>(op, [x, y](auto function) -> T { return function(x, y); });
}

inline int quantize(const Quantizer& quantizer, float x) {
  const float q = std::nearbyint(x / quantizer.scale) + static_cast<float>(quantizer.zero_point);
  return q >= -128 ? static_cast<int>(std::min(q, 127.0F)) : -128;
}

inline float compute(const Lookup& op, float x) {
  return op.entries[quantize(op.quantizer, x) + 128];
}

}  // namespace dabnn
