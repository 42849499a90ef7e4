#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tools/cli/cleanup.hpp"

namespace tally::cli {

/// Nodes n1, n2, ... as child processes on loopback. They end with this object, or with this process however it dies.
class LocalCluster {
 public:
  struct Ports {
    std::uint16_t client = 0;
    std::uint16_t peer = 0;
    /// 0 for none.
    std::uint16_t http = 0;
  };

  struct Child {
    std::string name;
    std::string address;
    Ports ports;
    std::string log_path;
    std::vector<std::string> arguments;
    /// 0 once it has ended.
    pid_t pid = 0;
  };

  /// Starts a node for each set of ports, and returns when all are linked. Throws, quoting its log, if one fails.
  LocalCluster(const std::string& directory, const std::vector<Ports>& ports, const StopSignals& signals);
  LocalCluster(const LocalCluster&) = delete;
  LocalCluster& operator=(const LocalCluster&) = delete;
  ~LocalCluster() { stop(); }

  [[nodiscard]] const std::vector<Child>& children() const { return children_; }
  /// A node that has ended since the last call, or null.
  const Child* reap();

 private:
  void await_links(const StopSignals& signals);
  void stop();

  std::vector<Child> children_;
};

/// Unsets the TALLY_* variables but for those that start like one of `kept`: they were meant for other nodes.
void forget_variables(const std::vector<std::string>& kept);

}  // namespace tally::cli
