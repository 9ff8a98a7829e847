#include <cstdio>

#include "support.h"

void dabnn::jni::warn(const std::string& line) {
  std::fprintf(stderr, "dabnn: %s\n", line.c_str());
}
