#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "net/server.hpp"
#include "tools/allocator.hpp"
#include "tools/cli/secret.hpp"
#include "tools/cli/subcommands.hpp"

namespace tally::cli {
namespace {

constexpr double longest_handshake_seconds = 86'400;

LogLevel log_level_named(const std::string& name) {
  constexpr std::array<std::string_view, 4> names{"debug", "info", "warning", "error"};
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw UsageError(fmt::format("--log-level must be debug, info, warning or error, not '{}'", name));
  }
  return static_cast<LogLevel>(found - names.begin());
}

ServerOptions read_server_options(CommandLine& line) {
  ServerOptions options;
  ByteSize cache{options.cache_bytes};
  ByteSize client_memory{options.client_memory_bytes};
  double handshake_seconds = static_cast<double>(options.handshake_timeout) / 1000;
  std::string password_file;
  std::string secret_file;
  std::string log_level = "info";

  line.add("--dir DIR", &options.dir, "Data directory, locked while in use");
  line.add("--bind HOST", &options.bind, "Address to listen on. Beyond loopback it needs a password");
  line.add("--port PORT", &options.port, "Port for Redis clients");
  line.add("--peer-port PORT", &options.peer_port, "Port for other nodes (default: port + 10000)");
  line.add("--http-port PORT", &options.http_port, "Port for HTTP, 0 for none (default: port + 1000)");
  line.add("--name NAME", &options.name, "This member's name (default: host:port)");
  line.add("--advertise ADDRESS", &options.advertise, "How others reach this node: HOST[:PORT[@PEERPORT]]");
  line.add("--join ADDRESS", &options.join, "Any member, as HOST:PORT[@PEERPORT]. Repeatable");
  line.add("--cache SIZE", &cache, "Bound on cached data. The data set may be far larger");
  line.add("--local-keys PATTERN", &options.local_keys, "Keys whose conditions this node decides alone. Repeatable");
  line.add("--allow-flush", &options.allow_flush, "Permit FLUSHALL and FLUSHDB, which empty every node");
  line.add("--allow-faults", &options.allow_faults, "Permit TALLY CUT, HEAL and SKEW");
  line.add("--password-file FILE", &password_file, "Holds the clients' password. Or set TALLY_PASSWORD");
  line.add("--cluster-secret-file FILE", &secret_file, "Holds the nodes' shared secret. Or set TALLY_CLUSTER_SECRET");
  line.add("--tls-cert FILE", &options.tls_cert, "PEM certificate chain, for TLS on the client and HTTP ports");
  line.add("--tls-key FILE", &options.tls_key, "Its PEM private key");
  line.add("--max-clients N", &options.max_clients, "Most Redis and HTTP connections at once");
  line.add("--client-memory SIZE", &client_memory, "Bound on requests and replies held for slow clients");
  line.add("--handshake-timeout S", &handshake_seconds, "Seconds for a connection to authenticate");
  line.add("--log-level LEVEL", &log_level, "debug, info, warning or error");
  line.allow_settings();
  line.parse();

  options.cache_bytes = cache.bytes;
  options.client_memory_bytes = client_memory.bytes;
  options.handshake_timeout = static_cast<Millis>(std::min(handshake_seconds, longest_handshake_seconds) * 1000);
  options.password = read_secret("TALLY_PASSWORD", password_file);
  options.cluster_secret = read_secret("TALLY_CLUSTER_SECRET", secret_file);
  options.log_level = log_level_named(log_level);
  return options;
}

}  // namespace

int run_serve(CommandLine& line) {
  try {
    const ServerOptions options = read_server_options(line);
#ifdef TALLY_MIMALLOC
    // Partly used huge pages waste about 20 MB, which a small cache does not repay in speed.
    if (options.cache_bytes >= 128 * mebibyte) use_huge_pages();
#endif
    run_server(options);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  return 0;
}

}  // namespace tally::cli
