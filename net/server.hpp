#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "replica/config.hpp"
#include "replica/host.hpp"

namespace tally {

/// The options of `tally serve`, which docs/configuration.md explains.
struct ServerOptions {
  std::string dir = "tally-data";
  std::string bind = "127.0.0.1";
  std::uint16_t port = 7379;
  /// These two follow `port` unless they are set. An HTTP port of 0 means none.
  std::optional<std::uint16_t> peer_port;
  std::optional<std::uint16_t> http_port;
  std::string name;
  /// HOST[:PORT[@PEERPORT]]
  std::string advertise;
  /// Each HOST[:PORT[@PEERPORT]].
  std::vector<std::string> join;
  std::size_t cache_bytes = 256 * mebibyte;
  std::vector<std::string> local_keys;
  bool allow_flush = false;
  bool allow_faults = false;
  /// Paths of PEM files.
  std::string tls_cert;
  std::string tls_key;
  std::string password;
  std::string cluster_secret;
  LogLevel log_level = LogLevel::Info;
  std::size_t max_clients = 10'000;
  /// Bounds the requests and replies held for all clients together, the one that holds most aside.
  std::size_t client_memory_bytes = 512 * mebibyte;
  /// The time that a client or a peer has to prove itself.
  Millis handshake_timeout = 10'000;
};

/// Runs one node until SIGTERM, SIGINT or TALLY LEAVE, and logs to standard error.
/// Throws std::invalid_argument if the options are wrong, and another exception, naming the cause, if it cannot go on.
void run_server(const ServerOptions& options);

}  // namespace tally
