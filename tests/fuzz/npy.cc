#include "npy.h"

#include <sys/mman.h>
#include <unistd.h>

#include "errors.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dabnn;
  const Descriptor memory(memfd_create("npy", 0));
  fuzz::expect(write(memory.number(), data, size) == static_cast<ssize_t>(size), "cannot write");
  auto file = NpyFile::open(text("/proc/self/fd/", memory.number()));
  if (!file.ok() || file->rows() == 0) return 0;
  const std::size_t row = element_count(file->row_shape());
  for (const std::size_t first : {file->rows() - 1, file->rows() / 2}) {
    const auto values = file->read(first, 1);
    fuzz::expect(values.ok() ? values->size() == row : row == 0, "a row of a sound file is wrong");
  }
  const auto all = file->read(0, file->rows());
  fuzz::expect(all.ok() ? all->size() == row * file->rows() : row == 0, "a sound file is unread");
  return 0;
}
