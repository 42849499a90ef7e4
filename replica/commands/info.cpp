// INFO, CONFIG and TIME, in the forms that clients and monitoring tools parse.
#include <fmt/core.h>

#include "replica/commands/call.hpp"
#include "replica/commands/client.hpp"
#include "replica/commands/glob.hpp"
#include "replica/commands/table.hpp"
#include "replica/status.hpp"

namespace tally {
namespace {

class InfoText {
 public:
  explicit InfoText(Request wanted) : wanted_(wanted) {}

  /// The fields that follow are dropped unless the section was asked for.
  void section(std::string_view title, bool by_default = true) {
    const auto asks = [&](std::string_view word) {
      return is_word(word, lower_case(title)) || is_word(word, "all") || is_word(word, "everything") ||
             (by_default && is_word(word, "default"));
    };
    shown_ = wanted_.empty() ? by_default : std::ranges::any_of(wanted_, asks);
    if (shown_) text_ += fmt::format("{}# {}\r\n", text_.empty() ? "" : "\r\n", title);
  }
  void add(std::string_view name, std::string_view value) {
    if (shown_) text_ += fmt::format("{}:{}\r\n", name, value);
  }
  void add(std::string_view name, std::uint64_t number) { add(name, std::to_string(number)); }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Request wanted_;
  bool shown_ = false;
  std::string text_;
};

std::string client_port(const Config& config) {
  return config.client_address.substr(config.client_address.rfind(':') + 1);
}

void add_server(InfoText& info, Context& context, const Status& status) {
  const Millis uptime = context.host.steady_time() - context.statistics.started_at;
  info.section("Server");
  info.add("redis_version", redis_version);
  info.add("server_name", "tally");
  info.add("tally_version", status.version);
  info.add("redis_mode", "standalone");
  info.add("arch_bits", 8 * sizeof(void*));
  info.add("run_id", fmt::format("{:0>40}", status.writer));
  info.add("tcp_port", client_port(context.config));
  info.add("uptime_in_seconds", uptime / 1000);
  info.add("uptime_in_days", uptime / 1000 / 86'400);
  info.section("Clients");
  info.add("connected_clients", context.sessions.size());
  info.add("blocked_clients", context.waiters.size());
  info.section("Memory");
  info.add("used_memory", status.cache_bytes);
  info.add("used_memory_human", fmt::format("{}M", status.cache_bytes / mebibyte));
  info.add("maxmemory", 0);
  info.add("maxmemory_policy", "noeviction");
  info.section("Persistence");
  info.add("loading", 0);
  info.add("aof_enabled", 1);
  info.add("aof_last_write_status", status.disk_full ? "err" : "ok");
  info.add("aof_current_size", status.disk_bytes);
}

void add_statistics(InfoText& info, const Context& context) {
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;
  for (const CommandStatistics& command : context.statistics.commands) {
    calls += command.calls;
    errors += command.rejected + command.failed;
  }
  info.section("Stats");
  info.add("total_connections_received", context.statistics.connections);
  info.add("total_commands_processed", calls);
  info.add("total_error_replies", errors);
  info.add("evicted_keys", 0);
  info.add("keyspace_hits", context.statistics.hits);
  info.add("keyspace_misses", context.statistics.misses);
  info.add("pubsub_channels", context.channels.subscriptions(Channels::Channel).size());
  info.add("pubsub_patterns", context.channels.subscriptions(Channels::Pattern).size());
  info.section("Commandstats", false);
  for (const CommandStatistics& command : context.statistics.commands) {
    if (command.calls + command.rejected == 0) continue;
    const double each = static_cast<double>(command.micros()) / static_cast<double>(std::max(command.calls, 1UL));
    info.add(fmt::format("cmdstat_{}", command.name),
             fmt::format("calls={},usec={},usec_per_call={:.2f},rejected_calls={},failed_calls={}", command.calls,
                         command.micros(), each, command.rejected, command.failed));
  }
}

void add_data(InfoText& info, const Status& status) {
  info.section("Replication");
  info.add("role", "master");
  info.add("connected_slaves", 0);
  info.section("Cluster");
  info.add("cluster_enabled", 0);
  info.section("Tally");
  info.add("members", status.members.size());
  info.add("members_reachable", std::ranges::count_if(status.members, &MemberStatus::reachable));
  info.add("catching_up", status.catching_up ? 1 : 0);
  info.add("tombstones", status.tombstones);
  info.section("Keyspace");
  if (status.keys != 0) info.add("db0", fmt::format("keys={},expires={},avg_ttl=0", status.keys, status.expiring_keys));
}

void server_info(Call& call) {
  const Status status = describe(call.context.config, call.context.replica, call.context.cluster);
  InfoText info(call.request.subspan(1));
  add_server(info, call.context, status);
  add_statistics(info, call.context);
  add_data(info, status);
  call.reply.verbatim(info.text());
}

void config_get(Call& call) {
  std::map<std::string_view, std::string> settings{
      {"appendfsync", "always"},
      {"appendonly", "yes"},
      {"cluster-enabled", "no"},
      {"databases", "1"},
      {"maxmemory", "0"},
      {"maxmemory-policy", "noeviction"},
      {"notify-keyspace-events", "AKE"},
      {"port", client_port(call.context.config)},
      {"proto-max-bulk-len", std::to_string(max_value_bytes)},
      {"replica-read-only", "no"},
      {"save", ""},
      {"slave-read-only", "no"},
      {"timeout", "0"},
  };
  std::erase_if(settings, [&](const auto& setting) {
    const auto matches = [&](std::string_view pattern) { return glob_matches(lower_case(pattern), setting.first); };
    return std::ranges::none_of(call.request.subspan(2), matches);
  });
  call.reply.map(settings.size());
  for (const auto& [name, setting] : settings) call.reply.field(name, setting);
}

void config_set(Call& call) {
  if (call.size() != 4 || !is_word(call[2], "notify-keyspace-events")) {
    fail("ERR Tally does not support CONFIG SET: a node's settings are the options of 'tally serve'");
  }
  call.reply.ok();
}

void server_time(Call& call) {
  const Millis now = call.now();
  call.reply.bulks(std::array{std::to_string(now / 1000), std::to_string(now % 1000 * 1000)});
}

}  // namespace

Family info_commands() {
  static constexpr Command rows[] = {
      {"info", server_info, -1, 0, none, none, "[section ...]", "Returns this node's figures, as Redis names them."},
      {"config", nullptr, -2, flag::has_subcommands, none, none, "subcommand", "Deals with Redis settings."},
      {"config|get", config_get, -3, 0, none, none, "pattern [pattern ...]",
       "Returns the Redis settings that describe how Tally behaves."},
      {"config|set", config_set, -4, 0, none, none, "notify-keyspace-events flags",
       "Changes nothing, since notifications are always on. Other settings are refused."},
      {"config|help", list_subcommands, 2, 0, none, none, "", "Lists the subcommands."},
      {"time", server_time, 1, 0, none, none, "", "Returns this node's wall clock, as seconds and microseconds."},
  };
  return rows;
}

}  // namespace tally
