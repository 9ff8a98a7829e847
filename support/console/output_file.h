#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "dabnn/status.h"

namespace dabnn {

// Writes a file whole or not at all: the bytes go to a temporary file beside it, which `commit`
// renames. Until then, a file that is already there stays as it is.
class OutputFile {
 public:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  Status write(std::span<const std::uint8_t> bytes);
  Status commit();

 private:
  std::string path_;
  std::string target_;  // `path_` with its links followed
  std::string temporary_;
};

// Whether both paths lead to one existing file.
bool same_file(const std::string& a, const std::string& b);

}  // namespace dabnn
