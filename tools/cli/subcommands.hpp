// Each subcommand declares its arguments, parses them, does its work and returns the exit status.
// main.cpp holds the table that names and describes them.
#pragma once

#include "tools/cli/command_line.hpp"

namespace tally::cli {

int run_serve(CommandLine& line);
int run_sim(CommandLine& line);

int run_call(CommandLine& line);

}  // namespace tally::cli
