// ONNX import and every pass, and then the file that they write.
#include "convert.h"
#include "run_model.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dabnn;
  converter::Options options{.limits = fuzz::kLimits};
  options.reinterpretation.force_all_but_first_and_last = size % 8 == 0;
  if (size % 8 == 1) options.reinterpretation.level = converter::Reinterpretation::Level::kAll;
  // With no folder, all external data is refused.
  const auto conversion = converter::convert({data, size}, "", options);
  if (conversion.ok()) fuzz::load_and_run(conversion->bytes);
  return 0;
}
