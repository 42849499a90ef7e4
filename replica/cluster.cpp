#include "replica/cluster.hpp"

#include "replica/collector.hpp"
#include "replica/gossip.hpp"
#include "replica/scan_server.hpp"

namespace tally {
namespace {

std::uint64_t less_or_zero(std::uint64_t a, std::uint64_t b) { return a - std::min(a, b); }

void compare_writes(const History& history, const PeerView& view, MemberStatus& status) {
  for (const WriterState& writer : history.writers()) {
    const auto theirs = view.writes.find(writer.latest.writer);
    status.writes_behind += less_or_zero(writer.writes, theirs == view.writes.end() ? 0 : theirs->second);
  }
  for (const auto& [id, writes] : view.writes) {
    const WriterState* mine = history.find(id);
    status.writes_ahead += less_or_zero(writes, mine == nullptr ? 0 : mine->writes);
  }
}

}  // namespace

struct Cluster::Parts {
  const Config& config;
  Replica& replica;
  Host& host;
  Membership membership{config, replica.stored_members(), replica.now()};
  std::uint64_t stored_revision = membership.revision();
  Peers peers{config, membership, host, replica.writer()};
  Reports reports{config, replica, membership, peers, host};
  ScanServer scan_server{config, replica, peers, host};
  ScanClient scan_client{config, replica, peers, host};
  Gossip gossip{config, replica, peers, reports, scan_client, host};
  Collector collector{config, replica, membership, reports, host};
  bool leaving = false;
  std::optional<VersionVector> to_hand_over{};
  /// The revision of the membership that says that this node is gone.
  std::uint64_t retired_at = 0;

  void describe_other(MemberStatus& status);
  /// False if no member is linked.
  bool all_linked_members(FunctionRef<bool(const PeerView&)> holds) const;
  void retire_once_handed_over();
};

bool Cluster::Parts::all_linked_members(FunctionRef<bool(const PeerView&)> holds) const {
  bool any = false;
  bool all = true;
  reports.each_fresh([&](const PeerView& view) {
    if (!membership.is_other_member(view.peer->name)) return;
    any = true;
    all = all && holds(view);
  });
  return any && all;
}

/// It stays a member until the others hold its writes, so that conditional writes cannot miss them.
void Cluster::Parts::retire_once_handed_over() {
  if (membership.self().gone || replica.is_catching_up()) return;
  replica.end_writer();
  // Fixed once, or the others' own writes would keep it waiting for ever.
  if (!to_hand_over) to_hand_over = replica.vector();
  // A full disk may have put off the writer's last batch.
  to_hand_over->join(replica.own_writes());
  if (!all_linked_members([&](const PeerView& view) { return view.vector.covers(*to_hand_over); })) return;
  membership.retire(config.name);
  retired_at = membership.revision();
}

Cluster::Cluster(const Config& config, Replica& replica, Host& host) : parts_(new Parts{config, replica, host}) {}

Cluster::~Cluster() = default;

Peers& Cluster::peers() { return parts_->peers; }

const Membership& Cluster::membership() const { return parts_->membership; }

void Cluster::learn(const Member& member) { parts_->membership.merge(member); }

std::vector<std::string> Cluster::other_members() const { return parts_->membership.others(); }

void Cluster::Parts::describe_other(MemberStatus& status) {
  status.cut = peers.is_cut(status.name);
  const PeerView* view = reports.find(status.name);
  if (view == nullptr) {
    status.writes_behind = replica.history().total_writes();
    return;
  }
  status.reachable = view->peer->is_linked() && view->is_fresh;
  status.catching_up = view->figures.catching_up;
  status.agrees = status.reachable && !status.catching_up && view->vector == replica.vector() &&
                  view->figures.digest == replica.digest();
  compare_writes(replica.history(), *view, status);
  status.lag_ms = status.writes_behind == 0 ? 0 : host.steady_time() - view->level_at;
  status.clock_skew_ms = view->clock_skew;
  status.keys = view->figures.keys;
  status.tombstones = view->figures.tombstones;
  status.digest = digest_text(view->figures.digest);
  status.bytes_sent = view->peer->bytes_sent;
  status.bytes_received = view->peer->bytes_received;
}

void Cluster::describe(Status& status) const {
  status.tombstones += parts_->collector.counter_tombstones(false);
  status.tombstones_held = parts_->collector.counter_tombstones(true);
  status.catching_up = parts_->replica.is_catching_up() || parts_->scan_client.is_active();
  status.leaving = is_leaving();
  status.batches_received = parts_->gossip.batches_received();
  for (const auto& [name, peer] : parts_->peers.all()) {
    status.peer_bytes_sent += peer.bytes_sent;
    status.peer_bytes_received += peer.bytes_received;
  }
  for (const auto& [name, entry] : parts_->membership.entries()) {
    if (entry.member.gone && name != status.name) continue;
    MemberStatus& member = status.members.emplace_back();
    member.name = name;
    member.address = entry.member.client_address;
    member.peer_address = entry.member.peer_address;
    member.http_address = entry.member.http_address;
    if (name != status.name) {
      parts_->describe_other(member);
      continue;
    }
    member.self = member.reachable = member.agrees = true;
    member.catching_up = status.catching_up;
    member.keys = status.keys;
    member.tombstones = status.tombstones;
    member.digest = status.digest;
  }
}

std::size_t Cluster::holders_of(const VersionVector& writes) const {
  return static_cast<std::size_t>(std::ranges::count_if(parts_->membership.others(), [&](const std::string& name) {
    const PeerView* view = parts_->reports.find(name);
    return view != nullptr && view->is_fresh && view->vector.covers(writes);
  }));
}

void Cluster::request_reports() { parts_->reports.request(); }

void Cluster::hurry(const VersionVector& writes) { parts_->gossip.hurry(writes); }

bool Cluster::cut(const std::string& name) {
  if (!parts_->membership.is_other_member(name)) return false;
  parts_->peers.cut(name);
  return true;
}

void Cluster::heal() { parts_->peers.heal(); }

bool Cluster::forget(const std::string& name) {
  if (!parts_->membership.is_other_member(name)) return false;
  parts_->membership.retire(name);
  return true;
}

void Cluster::leave() { parts_->leaving = true; }

bool Cluster::is_leaving() const { return parts_->leaving; }

bool Cluster::has_left() const {
  return parts_->membership.self().gone && parts_->all_linked_members([&](const PeerView& view) {
    return view.acknowledged.members >= parts_->retired_at;
  });
}

std::uint64_t Cluster::begin_backup() { return parts_->scan_server.begin_backup(); }

bool Cluster::backup_chunk(std::uint64_t id, std::uint64_t index, std::string& chunk) {
  return parts_->scan_server.backup_chunk(id, index, chunk);
}

void Cluster::work() {
  parts_->peers.work();
  parts_->scan_client.work();
  parts_->scan_server.work();
  parts_->gossip.work();
  parts_->leaving ? parts_->retire_once_handed_over() : parts_->collector.work();
  if (const std::uint64_t revision = parts_->membership.revision();
      std::exchange(parts_->stored_revision, revision) != revision) {
    parts_->replica.store_members(parts_->membership.to_store());
  }
}

bool Cluster::is_busy() const {
  return parts_->gossip.is_busy() || parts_->scan_server.is_busy() || (!is_leaving() && parts_->collector.is_busy());
}

void Cluster::send() {
  parts_->gossip.send();
  parts_->reports.send();
  parts_->peers.flush();
}

}  // namespace tally
