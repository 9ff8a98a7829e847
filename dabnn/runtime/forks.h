// fork() copies a process's memory, but only the thread that called it. A child that waited for its
// parent's other threads, or for a lock that one of them held, would wait for ever. So whatever
// owns threads or a device remembers which process made it.
#pragma once

#include <cstdint>

namespace dabnn {

class Birthplace {
 public:
  Birthplace();

  // Whether this is a forked descendant of the process that made this object.
  bool is_inherited() const;

 private:
  std::uint32_t generation_;
};

}  // namespace dabnn
