// onnx2bnn's command line.
#pragma once

#include <CLI/CLI.hpp>

#include "convert.h"
#include "image_flags.h"

namespace dabnn::converter {

struct Flags {
  std::string source;
  std::string target;
  Options options;
  ImageFlags image;
  std::vector<std::string> binary_lists;
  bool json = false;
  bool verbose = false;
};

void add_flags(CLI::App& app, Flags& flags);

// Adds what the files that the flags name hold.
Result<Options> complete_options(const Flags& flags);

}  // namespace dabnn::converter
