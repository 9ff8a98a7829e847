// Text files that people type or that spreadsheets save, such as label names and lists of images.
// All are read here, so that they take the same line ends and give the same messages.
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

// The same, with each line's number from 1, and with its white space, since tabs may mark columns.
using UseNumberedLine = std::function<Status(std::size_t number, std::string_view line)>;
Status for_each_numbered_line(const std::string& path, const UseNumberedLine& use);

}  // namespace dabnn
