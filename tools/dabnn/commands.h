// The verbs of the `dabnn` command.
#pragma once

#include <string>
#include <vector>

#include "dabnn/dabnn.h"

namespace dabnn::command {

struct Options {
  std::string model;
  ModelOptions loading;
  SessionOptions session;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string labels;
  int runs = 0;  // 0 fills a fixed time
  bool json = false;
};

Status run(const Options& options);
Status bench(const Options& options);
Status inspect(const Options& options);
Status eval(const Options& options);
Status doctor(const Options& options);

}  // namespace dabnn::command
