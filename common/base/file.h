// Reading files, with errors that name the cause.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "dabnn/status.h"

namespace dabnn {

// Owns a file descriptor, or holds -1.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

struct OpenFile {
  Descriptor descriptor;
  std::uint64_t size;
};

// Describes errno: "cannot open net.dab: No such file or directory".
Status io_error(const std::string& action);

Status check_file_size(std::uint64_t size, std::uint64_t most_bytes);

Result<OpenFile> open_regular_file(const std::string& path);

Result<std::vector<std::uint8_t>> read_range(int descriptor, std::uint64_t offset,
                                             std::uint64_t length);

// Reads a regular file of at most `most_bytes`.
Result<std::vector<std::uint8_t>> read_file(const std::string& path, std::uint64_t most_bytes);

}  // namespace dabnn
