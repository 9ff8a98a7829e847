// Text for people: tables, sizes, warnings and errors. Names come from models and files that anyone
// may have made, so all that is shown passes through `printable`, and can't control the terminal.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "dabnn/status.h"

namespace dabnn {

// Escapes what a terminal would obey rather than show, and bytes that aren't UTF-8.
std::string printable(std::string_view raw);

// How many columns printable text takes.
std::size_t display_width(std::string_view shown);

bool is_utf8(std::string_view raw);

void warn(std::string_view program, std::string_view warning);

std::string fixed(double value, int decimals);
// Such as "4.21 MB", in powers of 1000.
std::string human_bytes(std::uint64_t bytes);

// Lines the cells up. `alignment` has an 'l' or an 'r' for each column.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment);

// Runs a command's body, reports any failure on standard error, and returns the exit status.
int report_outcome(std::string_view program, const std::function<Status()>& body);

}  // namespace dabnn
