#include "replica/node.hpp"

#include "replica/cluster.hpp"
#include "replica/commands/dispatcher.hpp"
#include "replica/peers.hpp"
#include "replica/repair.hpp"

namespace tally {
namespace {

/// Smaller batches reach peers sooner, and hold them up less.
constexpr std::size_t full_batch_bytes = 256 * kibibyte;
constexpr Millis short_wait = 10;

}  // namespace

struct Node::Parts {
  Config config;
  Disk& disk;
  Host& host;
  std::unique_ptr<Replica> replica = open_or_repair(config, disk, host);
  Salvage salvage{*replica};
  bool is_salvaging = false;
  Cluster cluster{config, *replica, host};
  Dispatcher dispatcher{config, *replica, cluster, host};

  /// Runs one event. Damage to the table is noted, so that the node that replaces this one repairs it.
  auto handle(const auto& event) {
    replica->read_clock();
    try {
      return event();
    } catch (const JournalDamage&) {
      throw;
    } catch (const Damage& damage) {
      note_damage(disk, damage);
      throw;
    }
  }
};

Node::Node(const Config& config, Disk& disk, Host& host) : parts_(new Parts{config, disk, host}) {
  while (parts_->handle([&] { return parts_->salvage.apply(config.tuning.transfer_bytes); })) parts_->replica->commit();
}

Node::~Node() = default;

void Node::open(Session& session) { parts_->dispatcher.open(session); }

void Node::close(Session& session) { parts_->dispatcher.close(session); }

std::size_t Node::execute(Session& session, std::span<const Request> requests) {
  return parts_->handle([&] {
    const std::size_t taken = parts_->dispatcher.execute(session, requests);
    if (replica().keyspace().batch().size_bytes() > full_batch_bytes) replica().seal();
    return taken;
  });
}

void Node::link_opened(LinkId link) { cluster().peers().link_opened(link); }

void Node::link_closed(LinkId link) { cluster().peers().link_closed(link); }

void Node::link_progressed(LinkId link) { cluster().peers().link_progressed(link); }

void Node::receive(LinkId link, std::string_view frame) {
  parts_->handle([&] { cluster().peers().receive(link, frame); });
}

void Node::commit() {
  parts_->handle([&] {
    parts_->is_salvaging = parts_->salvage.apply(parts_->config.tuning.transfer_bytes / 8);
    cluster().work();
    dispatcher().work();
    replica().commit();
    cluster().send();
  });
}

Millis Node::idle_limit() const {
  Replica& replica = *parts_->replica;
  const bool is_merging = replica.is_catching_up() && !replica.is_disk_full();
  if (is_merging || parts_->is_salvaging || parts_->cluster.is_busy()) return 0;
  const Millis round = parts_->config.tuning.gossip_interval / 2;
  if (parts_->dispatcher.has_waiters() || (replica.awaits_checkpoint() && !replica.is_disk_full()))
    return std::min(round, short_wait);
  return round;
}

void Node::stop() {
  parts_->handle([&] {
    replica().end_writer();
    replica().commit();
    cluster().send();
    try {
      replica().checkpoint_now();
    } catch (const DiskFull&) {
      // The journal has everything; the next start only takes longer.
    }
  });
}

bool Node::has_left() const { return parts_->cluster.has_left(); }

Status Node::status() { return describe(parts_->config, replica(), cluster()); }

Replica& Node::replica() { return *parts_->replica; }

Cluster& Node::cluster() { return parts_->cluster; }

Dispatcher& Node::dispatcher() { return parts_->dispatcher; }

}  // namespace tally
