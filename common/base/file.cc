#include "file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "errors.h"
#include "memory_budget.h"

namespace dabnn {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Status io_error(const std::string& action) {
  return {StatusCode::kIo, text("cannot ", action, ": ", std::generic_category().message(errno))};
}

Result<std::vector<std::uint8_t>> read_range(int descriptor, std::uint64_t offset,
                                             std::uint64_t length) {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0) return io_error("read the file");
  const auto size = static_cast<std::uint64_t>(facts.st_size);
  if (offset > size || length > size - offset) {
    return Status(StatusCode::kIo, text("the file has ", size, " bytes, too few for ", length,
                                        " at offset ", offset));
  }
  std::vector<std::uint8_t> bytes(length);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pread(descriptor, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) return Status(StatusCode::kIo, "the file shrank while it was read");
    if (count < 0 && errno != EINTR) return io_error("read the file");
    if (count > 0) done += count;
  }
  return bytes;
}

Status check_file_size(std::uint64_t size, std::uint64_t most_bytes) {
  return check_limit("the file's size of ", size, most_bytes, "file_bytes");
}

Result<OpenFile> open_regular_file(const std::string& path) {
  if (path.find('\0') != std::string::npos) return invalid_argument("the path holds a zero byte");
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts{};
  if (file.number() < 0 || fstat(file.number(), &facts) != 0) return io_error("open " + path);
  if (!S_ISREG(facts.st_mode)) return Status(StatusCode::kIo, path + " is not a regular file");
  return OpenFile{std::move(file), static_cast<std::uint64_t>(facts.st_size)};
}

Result<std::vector<std::uint8_t>> read_file(const std::string& path, std::uint64_t most_bytes) {
  DABNN_ASSIGN_OR_RETURN(const OpenFile file, open_regular_file(path));
  if (const Status size = check_file_size(file.size, most_bytes); !size.ok())
    return within(path, size);
  auto bytes = read_range(file.descriptor.number(), 0, file.size);
  if (!bytes.ok()) return within(path, bytes.status());
  return bytes;
}

}  // namespace dabnn
