#include "output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "errors.h"
#include "file.h"

namespace dabnn {

namespace fs = std::filesystem;

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

Status OutputFile::write(std::span<const std::uint8_t> bytes) {
  std::error_code ignored;
  const fs::file_status existing = fs::status(path_, ignored);
  // A device or a pipe can't be replaced, only written.
  const bool direct = fs::exists(existing) && !fs::is_regular_file(existing);
  const fs::path resolved = fs::canonical(path_, ignored);
  target_ = resolved.empty() ? path_ : resolved.string();
  const std::string name =
      fs::path(target_).replace_filename(text(".dabnn-", std::random_device()(), ".tmp"));
  const Descriptor file(direct ? open(path_.c_str(), O_WRONLY | O_CLOEXEC)
                               : open(name.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666));
  if (file.number() < 0) return io_error("write " + path_);
  if (!direct) temporary_ = name;
  if (fs::is_regular_file(existing)) fs::permissions(name, existing.permissions(), ignored);
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.number(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return io_error("write " + path_);
    if (count > 0) bytes = bytes.subspan(count);
  }
  if (!direct && fsync(file.number()) != 0) return io_error("write " + path_);
  return {};
}

Status OutputFile::commit() {
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    return io_error("write " + path_);
  }
  temporary_.clear();
  return {};
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

}  // namespace dabnn
