#include "replica/status.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "replica/cluster.hpp"
#include "replica/replica.hpp"

namespace tally {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemberStatus, name, address, peer_address, http_address, self, reachable, cut,
                                   agrees, catching_up, writes_behind, writes_ahead, lag_ms, clock_skew_ms, keys,
                                   tombstones, digest, bytes_sent, bytes_received)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Status, name, version, writer, digest, keys, expiring_keys, type_clashes, writes,
                                   tombstones, tombstones_held, oldest_tombstone_ms, catching_up, leaving, disk_full,
                                   faults_allowed, damage, cache_bytes, disk_bytes, syncs, sync_micros, checkpoints,
                                   batches_received, scans_installed, peer_bytes_sent, peer_bytes_received, members)

std::string digest_text(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

Status describe(const Config& config, Replica& replica, const Cluster& cluster) {
  Keyspace& keyspace = replica.keyspace();
  const Replica::Figures& figures = replica.figures();
  Status status;
  status.name = config.name;
  status.version = TALLY_VERSION;
  status.writer = digest_text(replica.writer());
  status.digest = digest_text(replica.digest());
  status.keys = keyspace.totals().keys;
  status.expiring_keys = keyspace.totals().expiring;
  status.type_clashes = keyspace.totals().type_clashes;
  status.writes = replica.history().total_writes();
  for (const WriterState& writer : replica.history().writers()) {
    if (writer.writes != 0) status.writes_by_writer.emplace_back(writer.latest.writer, writer.writes);
  }
  status.tombstones = keyspace.tombstones().count();
  if (const auto oldest = keyspace.tombstones().oldest()) {
    status.oldest_tombstone_ms = std::max<Millis>(0, replica.now() - LamportClock::to_millis(*oldest));
  }
  status.disk_full = replica.is_disk_full();
  status.faults_allowed = config.allow_faults;
  status.damage = figures.damage;
  status.cache_bytes = keyspace.store().cache_bytes();
  status.disk_bytes = replica.disk().used_bytes();
  status.syncs = figures.syncs;
  status.sync_micros = figures.sync_micros;
  status.checkpoints = figures.checkpoints;
  status.scans_installed = figures.scans_merged;
  cluster.describe(status);
  return status;
}

std::string to_json(const Status& status) {
  nlohmann::json json = status;
  nlohmann::json& by_writer = json["writes_by_writer"] = nlohmann::json::object();
  for (const auto& [writer, writes] : status.writes_by_writer) by_writer[digest_text(writer)] = writes;
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace tally
