#include "thread_pool.h"

#include <chrono>

namespace dabnn {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::microseconds kSpinTime{300};

// Spins briefly, and returns whether `ready` came true. If not, it offers the core to other
// threads, since the one that is waited for may need it.
template <class Ready>
bool spin(Ready ready) {
  constexpr int kTries = 256;
  for (int i = 0; i < kTries; ++i) {
    if (ready()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__) || defined(__arm__)
    asm volatile("yield");
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

ThreadPool::ThreadPool(std::size_t threads, std::size_t scratch_bytes) {
  for (std::size_t i = 0; i < threads; ++i) scratch_.emplace_back(scratch_bytes);
  try {
    for (std::size_t i = 1; i < threads; ++i) helpers_.emplace_back([this, i] { work(i); });
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

bool ThreadPool::has_tasks() const {
  const Unclaimed tasks = unclaimed_.load();
  return tasks.front != tasks.back;
}

void ThreadPool::take_tasks(std::size_t thread) {
  std::size_t done = 0;
  Unclaimed seen = unclaimed_.load();
  while (seen.front != seen.back) {
    Unclaimed rest = seen;
    const std::uint32_t task = thread % 2 == 0 ? rest.front++ : --rest.back;
    if (!unclaimed_.compare_exchange_weak(seen, rest)) continue;
    function_(closure_, task, scratch_[thread].data());
    ++done;
    seen = unclaimed_.load();
  }
  if (done > 0) unfinished_ -= done;
}

void ThreadPool::work(std::size_t thread) {
  const auto wanted = [this] { return has_tasks() || stopping_; };
  while (!stopping_) {
    take_tasks(thread);
    const auto sleep_at = Clock::now() + kSpinTime;
    while (!spin(wanted)) {
      if (Clock::now() < sleep_at) continue;
      std::unique_lock lock(mutex_);
      ++sleepers_;
      // Any wake-up ends the sleep: even if this job is over by then, the next is about to come.
      if (!wanted()) wake_.wait(lock);
      --sleepers_;
      break;
    }
  }
}

void ThreadPool::run(std::size_t tasks, Function function, const void* closure) {
  if (tasks == 1 || helpers_.empty()) {
    for (std::size_t task = 0; task < tasks; ++task) function(closure, task, scratch_[0].data());
    return;
  }
  function_ = function;
  closure_ = closure;
  unfinished_ = tasks;
  unclaimed_ = {0, static_cast<std::uint32_t>(tasks)};
  if (sleepers_ > 0) {
    // Taking the lock waits out a thread that has looked for tasks but isn't asleep yet.
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  take_tasks(0);
  while (!spin([this] { return unfinished_ == 0; })) {
  }
}

}  // namespace dabnn
