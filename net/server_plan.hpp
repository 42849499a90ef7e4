#pragma once

#include <cstdint>
#include <string>

#include "net/server.hpp"

namespace tally {

/// What a node's options come to on this machine.
struct ServerPlan {
  /// Throws std::invalid_argument if the options are wrong or unsafe, naming the remedy.
  explicit ServerPlan(const ServerOptions& options);

  std::string bind_ip;
  /// 0 if the port stays shut.
  std::uint16_t peer_port = 0;
  std::uint16_t http_port = 0;
  Config config;
};

}  // namespace tally
