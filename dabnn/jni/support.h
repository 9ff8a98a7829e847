// What every native method needs. Strings cross as UTF-8 bytes, since JNI's own string calls use
// another encoding, and can abort on a name from a damaged model.
#pragma once

#include <jni.h>

#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "dabnn/status.h"

// Defines a static native method of a class in org.dabnn.
#define DABNN_NATIVE(type, method, ...)                                                   \
  extern "C" JNIEXPORT type JNICALL Java_org_dabnn_##method([[maybe_unused]] JNIEnv* env, \
                                                            jclass __VA_OPT__(, ) __VA_ARGS__)

namespace dabnn::jni {

// Unwinds to `shield`, where a Java exception is already on its way.
struct Pending {};

inline void check(JNIEnv* env) {
  if (env->ExceptionCheck() == JNI_TRUE) throw Pending();
}

inline void must(const Status& status) {
  if (!status.ok()) throw Status(status);
}

template <class T>
T must(Result<T> result) {
  must(result.status());
  return std::move(result).value();
}

// Raises a DabnnException for the C++ exception that is being handled.
void raise_current(JNIEnv* env) noexcept;

// Runs `body`, and lets no C++ exception into the VM.
template <class Body>
auto shield(JNIEnv* env, Body body) -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    raise_current(env);
    return decltype(body())();
  }
}

template <class T>
jlong to_handle(T* object) {
  return static_cast<jlong>(reinterpret_cast<std::uintptr_t>(object));
}

template <class T>
T& from_handle(jlong handle) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Java can hold a pointer no other way.
  return *reinterpret_cast<T*>(static_cast<std::uintptr_t>(handle));
}

// A local reference that doesn't pile up in a loop.
template <class T>
class Local {
 public:
  Local(JNIEnv* env, T object) : env_(env), object_(object) { check(env); }
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
  ~Local() { env_->DeleteLocalRef(object_); }

  T get() const { return object_; }

 private:
  JNIEnv* env_;
  T object_;
};

template <class... Arguments>
void call(JNIEnv* env, jobject object, const char* name, const char* signature,
          Arguments... arguments) {
  const Local type(env, env->GetObjectClass(object));
  jmethodID method = env->GetMethodID(type.get(), name, signature);
  check(env);
  env->CallVoidMethod(object, method, arguments...);
  check(env);
}

std::string to_string(JNIEnv* env, jbyteArray bytes);
jbyteArray to_bytes(JNIEnv* env, const std::string& text);
std::vector<std::int64_t> to_vector(JNIEnv* env, jlongArray numbers);
jlongArray to_longs(JNIEnv* env, const std::vector<std::int64_t>& numbers);
jfloatArray to_floats(JNIEnv* env, const float* values, std::size_t count);

// The address `offset` bytes into a direct buffer.
std::uint8_t* address_of(JNIEnv* env, jobject buffer, jlong offset);

// Writes to the platform's log.
void warn(const std::string& line);

}  // namespace dabnn::jni
