// What a Model holds: a network with its packed weights, and the plan for the file's own shapes.
#pragma once

#include <string>
#include <vector>

#include "plan.h"

namespace dabnn {

struct Program {
  explicit Program(Network compiled) : network(std::move(compiled)) {}

  Network network;
  Plan plan;
  std::vector<std::string> tensor_names;
  bool is_legacy = false;
  std::string identity;  // of the file, this library and the kernels
  std::size_t file_bytes = 0;
};

}  // namespace dabnn
