// Text files that people type.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "dabnn/status.h"

namespace dabnn {

std::string_view trimmed(std::string_view text);

// Streams a UTF-8 file's lines, without the white space around them and without blank ones. It
// takes a byte-order mark and any system's line ends. A failure says which line it is about.
Status for_each_line(const std::string& path, const std::function<Status(std::string_view)>& use);

}  // namespace dabnn
