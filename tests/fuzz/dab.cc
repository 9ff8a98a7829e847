// Our own format, with the checksum mended so that changes get past it.
#include <cstring>

#include "checksum.h"
#include "format.h"
#include "run_model.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dabnn;
  std::vector<std::uint8_t> bytes(data, data + size);
  if (!has_identifier(bytes)) return -1;
  const std::uint32_t checksum = crc32({data, size - kChecksumBytes});
  std::memcpy(&bytes[size - kChecksumBytes], &checksum, kChecksumBytes);
  fuzz::load_and_run(bytes);
  return 0;
}
