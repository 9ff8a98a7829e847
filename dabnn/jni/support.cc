#include "support.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <stdexcept>

namespace dabnn::jni {
namespace {

jbyteArray new_bytes(JNIEnv* env, std::string_view text) {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = env->NewByteArray(size);
  if (bytes != nullptr && size > 0)
    env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  return bytes;
}

// Where one of these steps fails, its own exception is raised instead.
void raise(JNIEnv* env, StatusCode code, std::string_view message) {
  jclass type = env->FindClass("org/dabnn/DabnnException");
  jmethodID make = type != nullptr ? env->GetMethodID(type, "<init>", "(I[B)V") : nullptr;
  jbyteArray text = make != nullptr ? new_bytes(env, message) : nullptr;
  if (text == nullptr) return;
  jobject exception = env->NewObject(type, make, static_cast<jint>(code), text);
  if (env->ExceptionCheck() == JNI_FALSE) env->Throw(static_cast<jthrowable>(exception));
}

}  // namespace

void raise_current(JNIEnv* env) noexcept {
  try {
    throw;
  } catch (const Pending&) {
    return;
  } catch (const Status& status) {
    raise(env, status.code(), status.message());
  } catch (const std::bad_alloc&) {
    raise(env, StatusCode::kResourceExhausted, "out of memory");
  } catch (const std::logic_error& error) {
    raise(env, StatusCode::kInvalidArgument, error.what());
  } catch (const std::exception& error) {
    raise(env, StatusCode::kInvalidModel, error.what());
  }
}

std::string to_string(JNIEnv* env, jbyteArray bytes) {
  std::string text(env->GetArrayLength(bytes), 0);
  env->GetByteArrayRegion(bytes, 0, static_cast<jsize>(text.size()),
                          reinterpret_cast<jbyte*>(text.data()));
  check(env);
  return text;
}

jbyteArray to_bytes(JNIEnv* env, const std::string& text) {
  jbyteArray bytes = new_bytes(env, text);
  check(env);
  return bytes;
}

std::vector<std::int64_t> to_vector(JNIEnv* env, jlongArray numbers) {
  std::vector<jlong> values(env->GetArrayLength(numbers));
  if (!values.empty())
    env->GetLongArrayRegion(numbers, 0, static_cast<jsize>(values.size()), values.data());
  check(env);
  return {values.begin(), values.end()};
}

jlongArray to_longs(JNIEnv* env, const std::vector<std::int64_t>& numbers) {
  const std::vector<jlong> values(numbers.begin(), numbers.end());
  const auto size = static_cast<jsize>(values.size());
  jlongArray array = env->NewLongArray(size);
  check(env);
  if (size > 0) env->SetLongArrayRegion(array, 0, size, values.data());
  check(env);
  return array;
}

jfloatArray to_floats(JNIEnv* env, const float* values, std::size_t count) {
  jfloatArray array = env->NewFloatArray(static_cast<jsize>(count));
  check(env);
  env->SetFloatArrayRegion(array, 0, static_cast<jsize>(count), values);
  check(env);
  return array;
}

std::uint8_t* address_of(JNIEnv* env, jobject buffer, jlong offset) {
  auto* start = static_cast<std::uint8_t*>(env->GetDirectBufferAddress(buffer));
  return start != nullptr ? start + offset : nullptr;
}

}  // namespace dabnn::jni
