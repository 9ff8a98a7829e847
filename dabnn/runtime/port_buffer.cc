#include "port_buffer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "arithmetic.h"
#include "errors.h"

namespace dabnn {
namespace {

// Calls `use` with a value of the C++ type for `type`, which isn't float. Booleans count as bytes.
template <class Use>
void with_integer_type(ElementType type, Use use) {
  switch (type) {
    case ElementType::kInt8:
      return use(std::int8_t{});
    case ElementType::kInt32:
      return use(std::int32_t{});
    case ElementType::kInt64:
      return use(std::int64_t{});
    default:
      return use(std::uint8_t{});
  }
}

template <class T>
T saturate(float x) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(x)) return 0;
  if (x <= static_cast<float>(Limits::min())) return Limits::min();
  return x >= static_cast<float>(Limits::max()) ? Limits::max() : static_cast<T>(x);
}

}  // namespace

PortBuffer::PortBuffer(const char* role, const TensorInfo& info)
    : role_(role),
      info_(info),
      converted_(info.type == ElementType::kFloat32 ? 0 : info.elements) {}

Status PortBuffer::check(const Input& buffer) const {
  const auto fault = [this](const auto&... parts) {
    return invalid_argument(role_, " ", in_quotes(info_.name), parts...);
  };
  if (buffer.type != ElementType::kFloat32 && buffer.type != info_.type) {
    return fault(" is ", element_type_name(info_.type), ", but its buffer is ",
                 element_type_name(buffer.type));
  }
  if (buffer.elements != info_.elements) {
    return fault(" has shape ", info_.shape, ", which is ", info_.elements,
                 " values, but its buffer has ", buffer.elements);
  }
  if (buffer.data == nullptr) return fault(" has a null buffer");
  if (reinterpret_cast<std::uintptr_t>(buffer.data) % element_size(buffer.type) != 0) {
    return fault(" has a buffer that is not aligned for ", element_type_name(buffer.type));
  }
  return {};
}

Result<const float*> PortBuffer::load(const Input& input) {
  Status status;
  const auto refuse_inexact = [&]<class T>(const T* values) {
    const T* found = std::find_if(values, values + input.elements, [](T x) {
      return static_cast<double>(x) > kMaxExactInteger ||
             static_cast<double>(x) < -kMaxExactInteger;
    });
    if (found == values + input.elements) return;
    const std::string value =
        std::is_integral_v<T> ? std::to_string(*found) : whole_to_string(*found);
    status = invalid_argument(role_, " ", in_quotes(info_.name), " holds ", value, " at position ",
                              found - values, ", and only integers up to 2^24 (", kMaxExactInteger,
                              ") can be computed with exactly");
  };
  const float* floats = converted_.data();
  if (input.type == ElementType::kFloat32) {
    floats = static_cast<const float*>(input.data);
    if (info_.type != ElementType::kFloat32) refuse_inexact(floats);
  } else {
    with_integer_type(input.type, [&]<class T>(T) {
      const auto* values = static_cast<const T*>(input.data);
      if constexpr (sizeof(T) > 1) refuse_inexact(values);
      std::transform(values, values + input.elements, converted_.begin(),
                     [](T x) { return static_cast<float>(x); });
    });
  }
  DABNN_RETURN_IF_ERROR(status);
  return floats;
}

float* PortBuffer::target(const Output& output) {
  return output.type == ElementType::kFloat32 ? static_cast<float*>(output.data)
                                              : converted_.data();
}

void PortBuffer::store(const Output& output) const {
  if (output.type == ElementType::kFloat32) return;
  with_integer_type(output.type, [&]<class T>(T) {
    const bool is_bool = output.type == ElementType::kBool;
    std::transform(
        converted_.begin(), converted_.end(), static_cast<T*>(output.data),
        [is_bool](float x) { return is_bool ? static_cast<T>(x != 0) : saturate<T>(x); });
  });
}

}  // namespace dabnn
