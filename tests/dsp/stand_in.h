// The controls of a stand-in for libcdsprpc.so, which carries each call to the real skel under
// QEMU.
#pragma once

#include <climits>
#include <cstdint>
#include <string>

namespace dabnn::test {

// Makes a function fail with `code`, from its call number `first` on and `count` times.
struct Injection {
  int calls = 0;
  int first = 0;
  int count = 0;
  std::uint32_t code = 0;

  void fail(std::uint32_t with, int times = INT_MAX, int after = 0) {
    *this = {calls, calls + after, times, with};
  }
  int next() {
    const int since = calls++ - first;
    return since >= 0 && since < count ? static_cast<int>(code) : 0;
  }
};

struct StandIn {
  Injection query;
  Injection unsigned_domain;
  Injection open;
  Injection allocate;
  Injection invoke;
  std::uint32_t architecture = 0x66;
  bool lock_fails = false;
  bool corrupts_sums = false;

  std::string last_uri;
  int open_handles = 0;
  int live_buffers = 0;
};

StandIn& stand_in();

}  // namespace dabnn::test
