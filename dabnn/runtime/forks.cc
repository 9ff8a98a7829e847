#include "forks.h"

#include <pthread.h>

#include <atomic>

namespace dabnn {
namespace {

// How many forks lie between the first process and this one. Unlike a process id, it is never
// reused, and reading it is no system call.
constinit std::atomic<std::uint32_t> generation = 0;

// At load rather than on first use, when a fork could catch another thread halfway through.
[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

}  // namespace

Birthplace::Birthplace() : generation_(generation) {}

bool Birthplace::is_inherited() const { return generation_ != generation; }

}  // namespace dabnn
