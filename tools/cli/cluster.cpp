#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "net/address.hpp"
#include "tools/cli/connection.hpp"
#include "tools/cli/local_cluster.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

constexpr std::uint16_t usual_port = 7379;
constexpr std::uint64_t most_local_nodes = 100;

/// All are checked first: a node must not join whatever else listens on the first one's port.
std::vector<LocalCluster::Ports> consecutive_ports(std::uint64_t first, std::uint64_t nodes) {
  if (nodes == 0 || nodes > most_local_nodes)
    throw UsageError(fmt::format("--nodes must be 1 to {}", most_local_nodes));
  const std::uint64_t highest = std::numeric_limits<std::uint16_t>::max() - peer_port_offset - nodes + 1;
  if (first == 0 || first > highest) throw UsageError(fmt::format("--port must be 1 to {}", highest));
  const auto take = [](std::uint64_t number) {
    const auto port = static_cast<std::uint16_t>(number);
    if (is_port_free(port)) return port;
    throw std::runtime_error(fmt::format("port {} is in use or not allowed. Choose others with --port.", port));
  };
  std::vector<LocalCluster::Ports> ports;
  for (std::uint64_t port = first; port < first + nodes; ++port) {
    ports.push_back({take(port), take(port + peer_port_offset), take(port + http_port_offset)});
  }
  return ports;
}

void introduce(const LocalCluster& cluster) {
  TextTable table({"NAME", "ADDRESS", "DASHBOARD", ">PID", "LOG"});
  for (const LocalCluster::Child& child : cluster.children()) {
    table.add({child.name, child.address, fmt::format("http://127.0.0.1:{}/", child.ports.http),
               std::to_string(child.pid), child.log_path});
  }
  table.print();
  const LocalCluster::Child& first = cluster.children().front();
  fmt::print("\nThe cluster is ready, and Ctrl-C stops it. In another terminal, try:\n");
  if (first.ports.client != usual_port) fmt::print("  export TALLY_NODE={}\n", first.address);
  fmt::print("  tally like post:1 alice\n  tally likes post:1 --all-nodes\n");
}

/// A node that ends stays down, so that people can watch the others cope.
void supervise(LocalCluster& cluster, const StopSignals& signals) {
  const auto is_running = [](const LocalCluster::Child& child) { return child.pid != 0; };
  while (std::ranges::any_of(cluster.children(), is_running)) {
    std::fflush(stdout);
    signals.pause(100);
    while (const LocalCluster::Child* ended = cluster.reap()) {
      complain(fmt::format("{} has ended. To start it again: {}", ended->name, fmt::join(ended->arguments, " ")));
    }
  }
}

}  // namespace

int run_cluster(CommandLine& line) {
  std::uint64_t nodes = 3;
  std::string directory = "tally-cluster";
  std::uint16_t port = usual_port;
  line.add("--nodes N", &nodes, "How many nodes");
  line.add("--dir DIR", &directory, "Holds each node's data and log");
  line.add("--port PORT", &port, "The first node's port; the others follow it");
  line.parse();

  forget_variables({"TALLY_PASSWORD", "TALLY_CLUSTER_SECRET", "TALLY_CACHE", "TALLY_LOCAL_KEYS", "TALLY_LOG_LEVEL"});
  const StopSignals signals;
  try {
    LocalCluster cluster(directory, consecutive_ports(port, nodes), signals);
    introduce(cluster);
    supervise(cluster, signals);
  } catch (const Interrupted&) {
    say(fmt::format("Stopped. The data stays in {}.", directory));
    return 0;
  }
  throw std::runtime_error(fmt::format("every node has ended. Their data and logs are in {}.", directory));
}

}  // namespace tally::cli
