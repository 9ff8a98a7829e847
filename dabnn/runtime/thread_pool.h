// Threads take tasks from a shared counter, so a big core does more of them than a little one, and
// a thread that is slow to wake holds nobody up.
//
// The counter has two ends. Even threads take from the front and odd ones from the back, so that
// from layer to layer a thread tends to get the part of the image that is in its own cache.
//
// Layers follow each other within microseconds, and waking a thread takes tens. So an idle thread
// spins for a moment, and only then sleeps.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "aligned_bytes.h"
#include "step.h"

namespace dabnn {

class ThreadPool final : public Workers {
 public:
  // `threads` counts the caller. It throws if memory or threads run out.
  ThreadPool(std::size_t threads, std::size_t scratch_bytes);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() override;

  std::size_t threads() const override { return scratch_.size(); }
  void run(std::size_t tasks, Function function, const void* closure) override;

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
  std::vector<AlignedBytes> scratch_;
  std::vector<std::thread> helpers_;
};

}  // namespace dabnn
