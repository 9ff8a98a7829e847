// Parses a command line with CLI11, so that both programs treat help and wrong usage alike.
#pragma once

#include <CLI/CLI.hpp>
#include <iostream>
#include <optional>

#include "terminal.h"

namespace dabnn {

// Returns the exit status if the program is done: 0 after help or the version, 2 for wrong usage.
inline std::optional<int> parse_command_line(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    std::cerr << app.get_name() << ": " << printable(error.what()) << "; see --help\n";
    return 2;
  }
  return std::nullopt;
}

}  // namespace dabnn
