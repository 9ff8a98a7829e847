// Lets native code read a model or a frame that Java holds, whichever way Java holds it.
#pragma once

#include "support.h"

namespace dabnn::jni {

// The contents of a byte[] or of a whole direct ByteBuffer, to read for as long as this lives.
class Bytes {
 public:
  Bytes(JNIEnv* env, jobject source) : env_(env) {
    const Local array_type(env, env->FindClass("[B"));
    if (env->IsInstanceOf(source, array_type.get()) == JNI_TRUE) {
      array_ = static_cast<jbyteArray>(source);
      size_ = env->GetArrayLength(array_);
      data_ = env->GetByteArrayElements(array_, nullptr);
      check(env);
    } else {
      size_ = env->GetDirectBufferCapacity(source);
      data_ = static_cast<jbyte*>(env->GetDirectBufferAddress(source));
    }
  }
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  ~Bytes() {
    if (array_ != nullptr && data_ != nullptr)
      env_->ReleaseByteArrayElements(array_, data_, JNI_ABORT);
  }

  const std::uint8_t* data() const { return reinterpret_cast<const std::uint8_t*>(data_); }
  std::size_t size() const { return size_; }

 private:
  JNIEnv* env_;
  jbyteArray array_ = nullptr;
  jbyte* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace dabnn::jni
