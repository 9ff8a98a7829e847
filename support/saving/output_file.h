// Writing the files that a user names, without harming any: an output appears whole or not at all,
// never takes the place of an input, and adds to a stream such as /dev/stdout where that stands.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dabnn/status.h"

namespace dabnn {

// Writes a file whole or not at all: the bytes go to a temporary file beside it, which `commit`
// renames. Until then, a file that is already there stays as it is. Streams, pipes and devices
// get the bytes at once.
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

// Whether what is written to `path` would mix with what is written to this open descriptor.
bool leads_to_descriptor(const std::string& path, int descriptor);

struct FileRead {
  std::string role;  // such as "the model"
  std::string path;
};

// Refuses an output that is one of the inputs, or another output, under any of its names.
Status check_outputs(const std::vector<std::string>& outputs, const std::vector<FileRead>& inputs);

}  // namespace dabnn
