#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "crdt/stamp.hpp"

namespace tally {

/// Another member's figures are the ones that it last reported.
struct MemberStatus {
  std::string name;
  std::string address;
  std::string peer_address;
  std::string http_address;
  bool self = false;
  bool reachable = false;
  /// This node has cut its link to the member.
  bool cut = false;
  /// It has the same writes and the same digest as this node.
  bool agrees = false;
  bool catching_up = false;
  /// Writes that this node has and the member lacks, and the other way round.
  std::uint64_t writes_behind = 0;
  std::uint64_t writes_ahead = 0;
  /// How long it has been behind.
  Millis lag_ms = 0;
  /// Its wall clock less this node's.
  Millis clock_skew_ms = 0;
  std::uint64_t keys = 0;
  std::uint64_t tombstones = 0;
  std::string digest;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
};

/// TALLY STATUS is this as JSON, under the same names.
struct Status {
  std::string name;
  std::string version;
  std::string writer;
  std::string digest;
  std::uint64_t keys = 0;
  std::uint64_t expiring_keys = 0;
  std::uint64_t type_clashes = 0;
  /// Made anywhere in the cluster and held here.
  std::uint64_t writes = 0;
  /// The same by writer, which tells exactly what one node lacks of another.
  std::vector<std::pair<WriterId, std::uint64_t>> writes_by_writer;
  /// Awaiting collection.
  std::uint64_t tombstones = 0;
  /// Counter tombstones that must stay, because their writer crashed or is out of reach.
  std::uint64_t tombstones_held = 0;
  Millis oldest_tombstone_ms = 0;
  bool catching_up = false;
  bool leaving = false;
  bool disk_full = false;
  bool faults_allowed = false;
  /// Times since the start that stored data or a digest was found wrong.
  std::uint64_t damage = 0;
  std::uint64_t cache_bytes = 0;
  std::uint64_t disk_bytes = 0;
  std::uint64_t syncs = 0;
  std::uint64_t sync_micros = 0;
  std::uint64_t checkpoints = 0;
  std::uint64_t batches_received = 0;
  std::uint64_t scans_installed = 0;
  std::uint64_t peer_bytes_sent = 0;
  std::uint64_t peer_bytes_received = 0;
  /// By name, this node included.
  std::vector<MemberStatus> members;
};

class Cluster;
class Replica;
struct Config;

Status describe(const Config& config, Replica& replica, const Cluster& cluster);
std::string to_json(const Status& status);
/// As TALLY DIGEST gives it.
std::string digest_text(std::uint64_t digest);

}  // namespace tally
