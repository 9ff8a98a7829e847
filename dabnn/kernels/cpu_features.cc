#include "cpu_features.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) || defined(__arm__)
#include <sys/auxv.h>
#endif

namespace dabnn::kernels {

Features cpu_features() {
  Features found = 0;
  // ARM's bit numbers are the kernel's; older C libraries have no names for them.
#if defined(__aarch64__)
  found |= kHasNeon;
  if ((getauxval(AT_HWCAP) >> 20 & 1) != 0) found |= kHasDotprod;
  if ((getauxval(AT_HWCAP2) >> 13 & 1) != 0) found |= kHasI8mm;
#elif defined(__arm__)
  if ((getauxval(AT_HWCAP) >> 12 & 1) != 0) found |= kHasNeon;
#elif defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("popcnt")) {
    return found;
  }
  found |= kHasAvx2;
  unsigned eax = 0;
  unsigned unused = 0;
  if (__get_cpuid_count(7, 1, &eax, &unused, &unused, &unused) != 0 && (eax >> 4 & 1) != 0) {
    found |= kHasAvxVnni;
  }
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    found |= kHasAvx512;
    if (__builtin_cpu_supports("avx512vnni")) found |= kHasAvx512Vnni;
    if (__builtin_cpu_supports("avx512vpopcntdq")) found |= kHasAvx512Vpopcnt;
  }
#endif
  return found;
}

}  // namespace dabnn::kernels
