#include <iostream>

#include "commands.h"
#include "registry.h"
#include "terminal.h"

namespace dabnn::command {

// Having no DSP is no failure: most machines don't.
Status doctor(const Options& options) {
  std::cout << "dabnn " << version() << "\n\nThis CPU's instruction sets:\n";
  for (const std::string& name : instruction_sets()) std::cout << "  " << name << '\n';
  std::cout << "\nKernels for a layer of 64 channels:\n";
  using enum kernels::Arithmetic;
  for (const auto arithmetic : {kBinary, kBinaryDepthwise, kInt8, kFloat, kDepthwise})
    std::cout << "  " << kernels::Registry().conv(arithmetic, 64, 1, true).name << '\n';
  std::vector<std::vector<std::string>> rows;
  const std::vector<DspCheck> checks = check_dsp(options.session.dsp.skel_folder);
  for (const DspCheck& check : checks)
    rows.push_back({"", check.step, check.ok ? "ok" : "failed", check.detail});
  std::cout << "\nHexagon DSP:\n"
            << format_table(rows, "llll")
            << (checks.back().ok ? "Dense layers can run on the DSP.\n"
                                 : "Every layer will run on the CPU.\n");
  return {};
}

}  // namespace dabnn::command
