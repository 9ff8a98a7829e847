#include <android/log.h>

#include "../support.h"

void dabnn::jni::warn(const std::string& line) {
  __android_log_write(ANDROID_LOG_WARN, "dabnn", line.c_str());
}
