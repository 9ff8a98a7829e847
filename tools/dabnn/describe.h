// What `inspect` and `bench` both say about a model.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

#include "dabnn/model.h"
#include "errors.h"
#include "terminal.h"

namespace dabnn::command {

using Json = nlohmann::ordered_json;

inline Json describe(const Model& model) {
  const auto ports = [](const std::vector<TensorInfo>& infos) {
    Json list = Json::array();
    for (const TensorInfo& info : infos) {
      list.push_back(
          {{"name", info.name}, {"type", element_type_name(info.type)}, {"shape", info.shape}});
    }
    return list;
  };
  Json layers = Json::array();
  for (const LayerInfo& layer : model.layers()) {
    layers.push_back({{"name", layer.name},
                      {"operation", layer.operation},
                      {"binary", layer.binary},
                      {"kernel", layer.kernel},
                      {"output_shape", layer.output_shape},
                      {"multiply_adds", layer.multiply_adds},
                      {"note", layer.note}});
  }
  return {{"file_bytes", model.file_bytes()},
          {"arena_bytes", model.arena_bytes()},
          {"scratch_bytes_per_thread", model.scratch_bytes_per_thread()},
          {"inputs", ports(model.inputs())},
          {"outputs", ports(model.outputs())},
          {"layers", layers}};
}

inline std::string describe_memory(const Model& model) {
  return text("file ", human_bytes(model.file_bytes()), ", arena ",
              human_bytes(model.arena_bytes()), ", scratch ",
              human_bytes(model.scratch_bytes_per_thread()), " a thread\n");
}

// The output is ASCII, and bytes of a name that aren't UTF-8 become U+FFFD.
inline void print(const Json& json) {
  std::cout << json.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

}  // namespace dabnn::command
