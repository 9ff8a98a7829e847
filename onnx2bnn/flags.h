// onnx2bnn's command line: its own flags and JDAI-CV/dabnn's, gathered into the converter's
// `Options`. Parsing opens no file, so wrong usage and a failure get different exit statuses.
#pragma once

#include <CLI/CLI.hpp>

#include "convert.h"
#include "image_flags.h"
#include "output_file.h"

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

// Every file that the conversion reads. `onnx` is the model, which may name files of weights.
std::vector<FileRead> files_read(const Flags& flags, std::span<const std::uint8_t> onnx);

}  // namespace dabnn::converter
