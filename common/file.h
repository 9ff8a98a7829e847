// Reading whole files, with errors that name the cause.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dabnn/status.h"

namespace dabnn {

// Owns a file descriptor, or holds -1.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// Describes errno: "cannot open net.dab: No such file or directory".
Status io_error(const std::string& action);

Result<std::vector<std::uint8_t>> read_range(int descriptor, std::uint64_t offset,
                                             std::uint64_t length);

// Reads a regular file of at most `most_bytes`.
Result<std::vector<std::uint8_t>> read_file(const std::string& path, std::uint64_t most_bytes);

}  // namespace dabnn
