#include "replica/backup.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "tools/cli/cleanup.hpp"
#include "tools/cli/client.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

namespace fs = std::filesystem;

/// Returns the bytes received.
std::uint64_t copy_node(Connection& node, const fs::path& path) {
  const StopSignals signals;
  const std::unique_ptr<Disk> disk = open_directory(path);
  BackupWriter writer(*disk);
  const RespValue started = node.call({"TALLY", "BACKUP"});
  const std::string id = started.text.empty() ? std::to_string(started.integer) : started.text;
  ProgressBar progress("byte", 0);
  std::uint64_t bytes = 0;
  for (std::uint64_t index = 0;; ++index) {
    const std::string chunk = node.call({"TALLY", "BACKUP", id, std::to_string(index)}).text;
    bytes += chunk.size();
    if (writer.add(chunk)) return bytes;
    progress.show(0, bytes);
    signals.pause(0);
  }
}

void sync_entries(const fs::path& directory) {
  const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot sync " + directory.string());
}

}  // namespace

int run_backup(CommandLine& line) {
  std::string directory;
  line.add("DIR", &directory, "A new or empty directory on this machine").required();
  const Client client(line, bulk_timeout);
  line.parse();

  const fs::path target = (fs::weakly_canonical(fs::absolute(directory)) / "").parent_path();
  if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target))) {
    throw std::runtime_error(fmt::format("{} already exists and is not empty. Name a new directory.", directory));
  }
  Connection node = client.connect();
  // Only a whole copy gets the name, so that a failed one is never taken for a backup.
  const ScratchDirectory partial(target.string() + ".partial-");
  const std::uint64_t bytes = copy_node(node, partial.path());
  if (std::rename(partial.path().c_str(), target.c_str()) != 0) {
    throw std::runtime_error(fmt::format("cannot put the backup at {}: {}. Name a new directory inside it.", directory,
                                         std::generic_category().message(errno)));
  }
  sync_entries(target.parent_path());
  client.report({{"dir", json_text(target.string())}, {"bytes", bytes}},
                fmt::format("Copied {} from {}. 'tally serve --dir {}' opens the backup.", counted(bytes, "byte"),
                            node.address(), directory));
  return 0;
}

}  // namespace tally::cli
