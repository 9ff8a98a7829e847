// Stands for libandroid, libjnigraphics and liblog, over the Java objects that the tests pass.
#include <android/asset_manager.h>
#include <android/asset_manager_jni.h>
#include <android/bitmap.h>
#include <android/log.h>
#include <fcntl.h>

#include <cstdio>

#include "support.h"

using dabnn::jni::to_bytes;
using dabnn::jni::to_string;

struct AAssetManager {
  JNIEnv* env;
  jobject object;
};

struct AAsset {
  std::string apk;
  std::string contents;
  jlong offset;
};

namespace {

jfieldID field(JNIEnv* env, jobject object, const char* name, const char* type) {
  return env->GetFieldID(env->GetObjectClass(object), name, type);
}

jint number(JNIEnv* env, jobject object, const char* name) {
  return env->GetIntField(object, field(env, object, name, "I"));
}

std::string bytes(JNIEnv* env, jobject object, const char* name) {
  jobject array = env->GetObjectField(object, field(env, object, name, "[B"));
  return array != nullptr ? to_string(env, static_cast<jbyteArray>(array)) : "";
}

int add_locks(JNIEnv* env, jobject bitmap, int change) {
  env->SetIntField(bitmap, field(env, bitmap, "locks", "I"), number(env, bitmap, "locks") + change);
  return ANDROID_BITMAP_RESULT_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
AAssetManager* AAssetManager_fromJava(JNIEnv* env, jobject object) {
  thread_local AAssetManager manager;
  return &(manager = {env, object});
}

AAsset* AAssetManager_open(AAssetManager* manager, const char* name, int /*mode*/) {
  const auto [env, object] = *manager;
  dabnn::jni::call(env, object, "find", "([B)V", to_bytes(env, name));
  const std::string contents = bytes(env, object, "contents");
  if (contents.empty()) return nullptr;
  return new AAsset{bytes(env, object, "path"), contents, number(env, object, "offset")};
}

int AAsset_openFileDescriptor64(AAsset* asset, off64_t* offset, off64_t* length) {
  *offset = asset->offset;
  *length = AAsset_getLength64(asset);
  return asset->offset < 0 ? -1 : open(asset->apk.c_str(), O_RDONLY);
}

off64_t AAsset_getLength64(AAsset* asset) { return std::ssize(asset->contents); }
const void* AAsset_getBuffer(AAsset* asset) { return asset->contents.data(); }
void AAsset_close(AAsset* asset) { delete asset; }

int AndroidBitmap_getInfo(JNIEnv* env, jobject bitmap, AndroidBitmapInfo* info) {
  info->width = number(env, bitmap, "width");
  info->height = number(env, bitmap, "height");
  info->stride = number(env, bitmap, "stride");
  info->format = number(env, bitmap, "format");
  return ANDROID_BITMAP_RESULT_SUCCESS;
}

int AndroidBitmap_lockPixels(JNIEnv* env, jobject bitmap, void** pixels) {
  *pixels = env->GetDirectBufferAddress(
      env->GetObjectField(bitmap, field(env, bitmap, "pixels", "Ljava/nio/ByteBuffer;")));
  return add_locks(env, bitmap, 1);
}

int AndroidBitmap_unlockPixels(JNIEnv* env, jobject bitmap) { return add_locks(env, bitmap, -1); }

int __android_log_write(int /*priority*/, const char* tag, const char* line) {
  return std::fprintf(stderr, "%s: %s\n", tag, line);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
