// What lets a command clean up after itself, also when it is told to stop.
#pragma once

#include <csignal>
#include <stdexcept>
#include <string>

namespace tally::cli {

/// A new private directory, removed with its contents at the end unless it has been renamed.
class ScratchDirectory {
 public:
  /// Random characters follow the prefix. Missing parents are created.
  explicit ScratchDirectory(const std::string& prefix);
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// Holds back Ctrl-C and its kin for the rest of the program, in this thread and in those that it starts.
class StopSignals {
 public:
  StopSignals();

  /// Sleeps, and throws Interrupted as soon as there is a signal.
  void pause(int milliseconds) const;

 private:
  sigset_t signals_{};
};

}  // namespace tally::cli
