#pragma once

#include <memory>
#include <string>
#include <vector>

#include "crdt/version_vector.hpp"
#include "replica/config.hpp"
#include "replica/host.hpp"
#include "replica/status.hpp"

namespace tally {

class Membership;
class Peers;
class Replica;
struct Member;

/// A node's dealings with the others: membership, gossip, catch-up, collection and expiry.
class Cluster {
 public:
  Cluster(const Config& config, Replica& replica, Host& host);
  ~Cluster();

  /// Links and messages. Other protocols, such as publish and subscribe, add their message types there.
  [[nodiscard]] Peers& peers();
  [[nodiscard]] const Membership& membership() const;
  /// Takes in what a peer says of a member.
  void learn(const Member& member);
  /// The members other than this node, by name.
  [[nodiscard]] std::vector<std::string> other_members() const;
  /// Adds the members and the cluster's figures.
  void describe(Status& status) const;

  /// How many other members have reported that their disks hold this.
  [[nodiscard]] std::size_t holders_of(const VersionVector& writes) const;
  /// Makes every linked member report as soon as it holds all that this node has written.
  void request_reports();
  /// Pulls what is missing from `writes` without waiting for it to be pushed.
  void hurry(const VersionVector& writes);

  /// Drops the links to a member, both ways, until `heal`. False if there is no such member.
  bool cut(const std::string& name);
  void heal();
  /// False if there is no such other member. One that is still running, or comes back, joins again.
  bool forget(const std::string& name);
  /// Starts retiring this node. From now on the caller refuses writes.
  void leave();
  [[nodiscard]] bool is_leaving() const;
  /// Every member that can be reached, and at least one, holds this node's writes and knows that it has left.
  [[nodiscard]] bool has_left() const;

  /// Starts a consistent copy of this node's data, and returns its id; 0 during a catch-up, or while too many run.
  std::uint64_t begin_backup();
  /// The copy's chunks, asked for in order from 0, for a BackupWriter. Returns false if the copy is unknown or timed
  /// out.
  bool backup_chunk(std::uint64_t id, std::uint64_t index, std::string& chunk);

  /// Timed work and one slice of background work.
  void work();
  [[nodiscard]] bool is_busy() const;
  /// Call once the journal is synced: what is sent is then on this node's disk.
  void send();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tally
