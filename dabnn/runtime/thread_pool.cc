#include "thread_pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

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

class ThreadPool::Helpers {
 public:
  // Starts a thread for each block of scratch memory but the first, which is the caller's.
  explicit Helpers(const std::vector<AlignedBytes>& scratch) : scratch_(scratch) {
    try {
      for (std::size_t i = 1; i < scratch.size(); ++i)
        threads_.emplace_back([this, i] { work(i); });
    } catch (...) {
      stop();
      throw;
    }
  }
  ~Helpers() { stop(); }

  void run(std::size_t tasks, Function function, const void* closure);

 private:
  struct alignas(8) Unclaimed {
    std::uint32_t front;
    std::uint32_t back;
  };

  bool has_tasks() const;
  void take_tasks(std::size_t thread);
  void work(std::size_t thread);
  void stop();

  // The job is read only by a thread that holds one of its tasks, so it can't change meanwhile.
  alignas(kCacheLine) std::atomic<Unclaimed> unclaimed_{{0, 0}};
  Function function_ = nullptr;
  const void* closure_ = nullptr;
  alignas(kCacheLine) std::atomic<std::size_t> unfinished_ = 0;

  alignas(kCacheLine) std::atomic<std::size_t> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  const std::vector<AlignedBytes>& scratch_;
  std::vector<std::thread> threads_;
};

void ThreadPool::Helpers::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& helper : threads_) helper.join();
}

bool ThreadPool::Helpers::has_tasks() const {
  const Unclaimed tasks = unclaimed_.load();
  return tasks.front != tasks.back;
}

void ThreadPool::Helpers::take_tasks(std::size_t thread) {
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

void ThreadPool::Helpers::work(std::size_t thread) {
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

void ThreadPool::Helpers::run(std::size_t tasks, Function function, const void* closure) {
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

ThreadPool::ThreadPool(std::size_t threads, std::size_t scratch_bytes) {
  for (std::size_t i = 0; i < threads; ++i) scratch_.emplace_back(scratch_bytes);
  if (threads > 1) helpers_ = std::make_unique<Helpers>(scratch_);
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::run(std::size_t tasks, Function function, const void* closure) {
  if (tasks > 1 && helpers_ != nullptr) return helpers_->run(tasks, function, closure);
  for (std::size_t task = 0; task < tasks; ++task) function(closure, task, scratch_[0].data());
}

void ThreadPool::abandon_helpers() { [[maybe_unused]] const Helpers* parents = helpers_.release(); }

}  // namespace dabnn
