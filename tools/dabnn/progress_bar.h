// Shows how far a long job has come, on one line that is redrawn ten times a second at most. Logs
// and pipes get nothing of it.
#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>

#include "errors.h"

namespace dabnn::command {

// Shows on standard error if that is a terminal, and leaves no trace.
class ProgressBar {
 public:
  explicit ProgressBar(std::uint64_t total) : total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (visible_) std::cerr << "\r\x1B[K";
  }

  void show(std::uint64_t done) {
    if (!visible_ || Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(100);
    constexpr std::size_t kWidth = 30;
    std::string bar(static_cast<std::size_t>(kWidth * done / total_), '#');
    bar.resize(kWidth, '-');
    std::cerr << text("\r[", bar, "] ", done, " of ", total_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::uint64_t total_;
  bool visible_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point next_;
};

}  // namespace dabnn::command
