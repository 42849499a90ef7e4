// /metrics, in the text format of Prometheus.
#include <fmt/core.h>

#include "net/http/route.hpp"
#include "net/loop.hpp"
#include "net/printable.hpp"
#include "replica/commands/dispatcher.hpp"
#include "replica/node.hpp"

namespace tally::http {
namespace {

double from_millis(Millis millis) { return static_cast<double>(millis) / 1e3; }
double from_micros(std::uint64_t micros) { return static_cast<double>(micros) / 1e6; }

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{{{}=\"", name);
  for (const char letter : printable(value)) text.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  return text + "\"}";
}

class Exposition {
 public:
  /// Starts a metric, whose samples follow. Its name tells whether it is a counter or a gauge.
  void begin(std::string_view name, std::string_view help, std::string_view type = {}) {
    name_ = name;
    if (type.empty()) type = name.ends_with("_total") ? "counter" : "gauge";
    text += fmt::format("# HELP tally_{0} {1}\n# TYPE tally_{0} {2}\n", name, help, type);
  }
  /// `rest` is what follows the metric's name: a suffix, labels or both.
  void sample(std::string_view rest, double value) { text += fmt::format("tally_{}{} {}\n", name_, rest, value); }
  void single(std::string_view name, std::string_view help, double value) {
    begin(name, help);
    sample("", value);
  }

  std::string text;

 private:
  std::string_view name_;
};

void expose_commands(Exposition& out, const Statistics& statistics) {
  const auto each = [&](const auto& visit) {
    for (const CommandStatistics& command : statistics.commands) {
      if (command.calls + command.rejected != 0) visit(label("command", command.name), command);
    }
  };
  out.begin("commands_total", "Commands that ran.");
  each([&](const std::string& name, const auto& command) { out.sample(name, command.calls); });
  out.begin("command_errors_total", "Commands that were refused or answered with an error.");
  each([&](const std::string& name, const auto& command) { out.sample(name, command.rejected + command.failed); });
  out.begin("command_duration_seconds", "Time in commands, without the sync; estimated from samples.", "summary");
  each([&](const std::string& name, const auto& command) {
    out.sample("_sum" + name, from_micros(command.micros()));
    out.sample("_count" + name, command.calls);
  });
  out.single("clients", "Open client connections.", statistics.open_connections);
}

void expose_times(Exposition& out, const DurationHistogram& turns, const Status& status) {
  out.begin("turn_duration_seconds", "Time from reading a turn's first input to sending its replies.", "histogram");
  std::uint64_t count = 0;
  for (std::size_t bucket = 0; bucket < turns.counts.size(); ++bucket) {
    const auto& bounds = DurationHistogram::bounds;
    count += turns.counts[bucket];
    out.sample("_bucket" + label("le", bucket < bounds.size() ? fmt::format("{}", bounds[bucket]) : "+Inf"), count);
  }
  out.sample("_sum", turns.seconds);
  out.sample("_count", count);
  out.begin("sync_duration_seconds", "Time in syncs of the journal.", "summary");
  out.sample("_sum", from_micros(status.sync_micros));
  out.sample("_count", status.syncs);
}

void expose_peers(Exposition& out, const Status& status) {
  using Peer = const MemberStatus&;
  const auto per_peer = [&](std::string_view name, std::string_view help, double (*value)(Peer)) {
    out.begin(name, help);
    for (Peer member : status.members) {
      if (!member.self) out.sample(label("peer", member.name), value(member));
    }
  };
  out.single("members", "Members of the cluster, this node included.", status.members.size());
  per_peer("peer_reachable", "1 if this node has a working link to the peer.",
           [](Peer peer) -> double { return peer.reachable; });
  per_peer("peer_lag_seconds", "How long the peer has lacked writes that this node holds.",
           [](Peer peer) { return from_millis(peer.lag_ms); });
  per_peer("peer_writes_behind", "Writes that this node holds and the peer lacks.",
           [](Peer peer) -> double { return peer.writes_behind; });
  per_peer("peer_clock_skew_seconds", "The peer's wall clock less this node's.",
           [](Peer peer) { return from_millis(peer.clock_skew_ms); });
  per_peer("peer_sent_bytes_total", "Bytes sent to the peer.", [](Peer peer) -> double { return peer.bytes_sent; });
  per_peer("peer_received_bytes_total", "Bytes received from the peer.",
           [](Peer peer) -> double { return peer.bytes_received; });
}

void expose_data(Exposition& out, const Status& status, const Config& config) {
  out.single("writes_total", "Writes that this node holds, made on any node.", status.writes);
  out.single("keys", "Keys.", status.keys);
  out.single("expiring_keys", "Keys with a deadline.", status.expiring_keys);
  out.single("type_clashes", "Keys that were created as two types.", status.type_clashes);
  out.single("tombstones", "Tombstones that await collection.", status.tombstones);
  out.single("tombstones_held", "Counter tombstones that must stay.", status.tombstones_held);
  out.single("oldest_tombstone_age_seconds", "Age of the oldest tombstone that awaits collection.",
             from_millis(status.oldest_tombstone_ms));
  out.single("cache_bytes", "Cached data.", status.cache_bytes);
  out.single("cache_limit_bytes", "The bound on cached data.", config.cache_bytes);
  out.single("disk_bytes", "Size of the data directory.", status.disk_bytes);
  out.single("disk_full", "1 while writes are refused for lack of room.", status.disk_full);
  out.single("checkpoints_total", "Checkpoints written.", status.checkpoints);
  out.single("catching_up", "1 during a bulk catch-up.", status.catching_up);
  out.single("catch_ups_total", "Bulk catch-ups completed.", status.scans_installed);
  out.single("damage_total", "Times that stored data or a digest was found wrong.", status.damage);
}

Response metrics(Exchange& exchange) {
  Node& node = exchange.loop.node();
  const Status status = node.status();
  Exposition out;
  out.begin("build_info", "The release that runs.");
  out.sample(label("version", status.version), 1);
  out.begin("node_info", "This member's name.");
  out.sample(label("name", status.name), 1);
  out.begin("http_responses_total", "HTTP responses.");
  for (const auto& [code, count] : exchange.responses) {
    out.sample(label("code", std::to_string(static_cast<int>(code))), count);
  }
  expose_commands(out, node.dispatcher().statistics());
  expose_times(out, exchange.loop.turn_durations(), status);
  expose_peers(out, status);
  expose_data(out, status, exchange.loop.config());
  return {Code::Ok, "text/plain; version=0.0.4; charset=utf-8", std::move(out.text)};
}

}  // namespace

std::span<const Route> metric_routes() {
  static constexpr Route rows[] = {{"GET", "/metrics", nullptr, metrics}};
  return rows;
}

}  // namespace tally::http
