// JDAI-CV/dabnn's format, which has no checksum.
#include "run_model.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  dabnn::fuzz::load_and_run({data, size});
  return 0;
}
