// The JSON that `--json` prints. Fields keep the order in which they are added, and any name from a
// model gives valid JSON.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

namespace dabnn {

using Json = nlohmann::ordered_json;

// The output is ASCII, and bytes of a name that aren't UTF-8 become U+FFFD.
inline void print(const Json& json, std::ostream& out = std::cout) {
  out << json.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

}  // namespace dabnn
