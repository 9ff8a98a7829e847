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
  using enum Element;
  const kernels::Registry registry;
  const auto show = [&](std::initializer_list<kernels::Operation> operations) {
    const std::size_t channels = operations.begin()->depthwise ? 1 : 64;
    const kernels::ProductShape layer{{channels, {3}, {3}}, 64, std::size_t{28} * 28, true};
    std::cout << "  " << registry.cheapest(operations, layer).name() << '\n';
  };
  show({{kBit, kBit}});
  show({{kBit, kBit, true}});
  show({{kInt8, kInt8}, {kUInt8, kInt8}});
  show({{kFloat, kFloat}});
  show({{kFloat, kFloat, true}});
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
