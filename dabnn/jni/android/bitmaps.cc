// The native methods of org.dabnn.android.Bitmaps.
#include <android/bitmap.h>

#include "../support.h"

using namespace dabnn;
using namespace dabnn::jni;

DABNN_NATIVE(jobject, android_Bitmaps_lock, jobject bitmap, jintArray sizes) {
  return shield(env, [&] {
    AndroidBitmapInfo info{};
    void* pixels = nullptr;
    if (AndroidBitmap_getInfo(env, bitmap, &info) != ANDROID_BITMAP_RESULT_SUCCESS ||
        info.format != ANDROID_BITMAP_FORMAT_RGBA_8888 ||
        AndroidBitmap_lockPixels(env, bitmap, &pixels) != ANDROID_BITMAP_RESULT_SUCCESS) {
      check(env);
      throw Status(StatusCode::kInvalidArgument,
                   "the bitmap is recycled, or is not ARGB_8888; use copy(ARGB_8888, false)");
    }
    const jint numbers[] = {static_cast<jint>(info.width), static_cast<jint>(info.height),
                            static_cast<jint>(info.stride)};
    env->SetIntArrayRegion(sizes, 0, 3, numbers);
    check(env);
    return env->NewDirectByteBuffer(pixels, static_cast<jlong>(info.stride) * info.height);
  });
}

DABNN_NATIVE(void, android_Bitmaps_unlock, jobject bitmap) {
  AndroidBitmap_unlockPixels(env, bitmap);
}
