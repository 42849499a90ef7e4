#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <random>

#include "crdt/function_ref.hpp"
#include "replica/node.hpp"
#include "replica/offline_host.hpp"
#include "tools/cli/client.hpp"
#include "tools/cli/piece.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

void write_pieces(FunctionRef<RespValue(Request)> call, const std::string& pattern) {
  ProgressBar progress("line", 0);
  const bool shares_terminal = isatty(STDOUT_FILENO) != 0;
  std::uint64_t lines = 0;
  for (std::string cursor = "0";;) {
    const std::array<std::string_view, 5> request{"TALLY", "EXPORT", cursor, "MATCH", pattern};
    RespValue page = call(request);
    check_reply(page);
    for (RespValue& words : page.items.at(1).items) {
      Piece piece;
      for (RespValue& word : words.items) piece.push_back(std::move(word.text));
      print_json(piece_to_json(piece));
      ++lines;
    }
    if (page.items.at(0).is_null()) return;
    cursor = page.items[0].text;
    if (!shares_terminal) progress.show(0, lines);
  }
}

void export_directory(const std::string& directory, const std::string& pattern) {
  // Opening any other directory would make it a data directory.
  if (!std::filesystem::exists(std::filesystem::path(directory) / "FORMAT")) {
    throw std::runtime_error(fmt::format("{} holds no backup. Name a directory that 'tally backup' made.", directory));
  }
  const std::unique_ptr<Disk> disk = open_directory(directory);
  std::random_device device;
  OfflineHost host(wall_clock(), std::uniform_int_distribution<WriterId>(1)(device));
  Config config;
  config.name = "export";
  Node node(config, *disk, host);
  Session session;
  node.open(session);
  // No turn is ever committed, so the node deletes no expired key and collects nothing.
  const auto call = [&](Request request) {
    session.output.clear();
    node.execute(session, {&request, 1});
    return parse_reply(session.output.view());
  };
  write_pieces(call, pattern);
}

}  // namespace

int run_export(CommandLine& line) {
  std::string pattern = "*";
  std::optional<std::string> directory;
  line.add("--match PATTERN", &pattern, "Which keys");
  line.add("--dir BACKUP", &directory, "Read this backup instead of a node");
  const Client client(line, bulk_timeout);
  line.parse();

  if (directory) {
    export_directory(*directory, pattern);
  } else {
    Connection node = client.connect();
    write_pieces([&](Request request) { return node.call(request); }, pattern);
  }
  return 0;
}

}  // namespace tally::cli
