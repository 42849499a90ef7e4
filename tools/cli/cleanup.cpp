#include "tools/cli/cleanup.hpp"

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace tally::cli {

ScratchDirectory::ScratchDirectory(const std::string& prefix) : path_(prefix + "XXXXXX") {
  const std::filesystem::path parent = std::filesystem::path(path_).parent_path();
  std::error_code error;
  std::filesystem::create_directories(parent, error);
  if (!error && mkdtemp(path_.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) throw std::system_error(error, "cannot create a directory in " + parent.string());
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) sigaddset(&signals_, signal);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

void StopSignals::pause(int milliseconds) const {
  const timespec limit{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  if (sigtimedwait(&signals_, nullptr, &limit) > 0) throw Interrupted();
}

}  // namespace tally::cli
