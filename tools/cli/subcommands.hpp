// Each subcommand declares its arguments, parses them, does its work and returns the exit status.
// main.cpp holds the table that names and describes them.
#pragma once

#include "tools/cli/command_line.hpp"

namespace tally::cli {

int run_serve(CommandLine& line);
int run_sim(CommandLine& line);
int run_cluster(CommandLine& line);
int run_demo(CommandLine& line);
int run_like(CommandLine& line);
int run_unlike(CommandLine& line);
int run_count(CommandLine& line);
int run_likes(CommandLine& line);
int run_recent(CommandLine& line);
int run_liked(CommandLine& line);
int run_top(CommandLine& line);
int run_erase(CommandLine& line);
int run_import(CommandLine& line);
int run_export(CommandLine& line);
int run_backup(CommandLine& line);
int run_status(CommandLine& line);
int run_converge(CommandLine& line);
int run_inspect(CommandLine& line);
int run_watch(CommandLine& line);
int run_partition(CommandLine& line);
int run_heal(CommandLine& line);
int run_leave(CommandLine& line);
int run_forget(CommandLine& line);
int run_call(CommandLine& line);

/// Runs the subcommand that the first word names. A failure is printed, and becomes the exit status.
int run_program(std::vector<std::string> words);

}  // namespace tally::cli
