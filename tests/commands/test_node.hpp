#pragma once

#include <doctest/doctest.h>

#include <memory>
#include <string>
#include <vector>

#include "replica/node.hpp"
#include "replica/offline_host.hpp"
#include "tools/sim/memory_disk.hpp"

namespace tally::test {

inline Config default_config() {
  Config config;
  config.name = "n1";
  config.client_address = "127.0.0.1:7379";
  return config;
}

/// A node alone, with a disk in memory and a clock that moves when told to.
struct TestNode {
  explicit TestNode(Config settings = default_config()) : config(std::move(settings)) {}

  Config config;
  sim::MemoryDisk disk;
  OfflineHost host{1'700'000'000'000};
  Node node{config, disk, host};
};

class Client {
 public:
  explicit Client(TestNode& at) : node_(at.node) { node_.open(session); }
  ~Client() { node_.close(session); }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// Runs a command whose words stand between spaces, and returns `output()`.
  std::string operator()(std::string_view line);
  std::string send(const std::vector<std::string_view>& words);
  /// Ends a turn and takes what the session was sent, with a space for each line end but the last.
  std::string output();
  /// The strings in a command's reply.
  std::vector<std::string> strings(std::string_view line);

  Session session;

 private:
  Node& node_;
};

}  // namespace tally::test
