#include "replica/gossip.hpp"

#include "replica/pull_server.hpp"

namespace tally {
namespace {

/// A writer whose pushes arrived within this many rounds will push the rest too.
constexpr Millis rounds_of_patience = 3;

}  // namespace

Gossip::Gossip(const Config& config, Replica& replica, Peers& peers, const Reports& reports, ScanClient& scans,
               Host& host)
    : config_(config),
      replica_(replica),
      peers_(peers),
      reports_(reports),
      scans_(scans),
      host_(host),
      early_(2 * config.tuning.link_backlog_bytes) {
  peers.on_frame(MessageType::Batch, [this](Peer& peer, std::string_view frame) { receive_batch(peer, frame); });
  peers.on<Pull>([this](Peer& peer, const Pull& pull) { to_serve_[peer.name] = pull; });
  peers.on<PullEnd>([this](Peer& peer, const PullEnd& end) { end_pull(peer, end); });
}

void Gossip::receive_batch(Peer& peer, std::string_view frame) {
  const Batch batch(frame);
  const Stamp latest = batch.header.writer.latest;
  const bool is_pulled = outstanding_ && outstanding_->peer == &peer && outstanding_->until.covers(latest);
  if (is_pulled) outstanding_->heard = host_.steady_time();
  ++batches_received_;
  const Replica::Arrival arrival = replica_.receive(batch);
  if (arrival == Replica::Arrival::Early) early_.add(batch);
  if (arrival == Replica::Arrival::Applied && !is_pulled) pushed_at_[latest.writer] = host_.steady_time();
}

void Gossip::end_pull(Peer& peer, const PullEnd& end) {
  if (!outstanding_ || outstanding_->id != end.id) return;
  const VersionVector until = std::move(outstanding_->until);
  // If none of the answer could be applied, its causes must come first, and only a new round asks for those.
  const bool has_helped = replica_.history().revision() != outstanding_->revision;
  outstanding_.reset();
  if (end.outcome == PullEnd::Outcome::NotInJournal) {
    without_journal_.insert(peer.name);
    next_round_ = 0;
    return;
  }
  without_journal_.erase(peer.name);
  if (end.outcome == PullEnd::Outcome::More && has_helped) pull(peer, missing_from(until));
}

void Gossip::work() {
  busy_ = early_.apply(replica_, config_.tuning.transfer_bytes / 8);
  const Millis now = host_.steady_time();
  if (outstanding_ && (outstanding_->peer->link != outstanding_->link ||
                       now - outstanding_->heard > config_.tuning.silence_limit / 2)) {
    outstanding_.reset();
  }
  if (outstanding_ || scans_.is_active() || replica_.is_catching_up() || replica_.is_disk_full()) return;
  if (now >= next_round_) return start_round(now);
  if (hurried_.empty()) return;
  const VersionVector wanted = std::exchange(hurried_, {});
  if (replica_.vector().covers(wanted)) return;
  pull_from_best([](const PeerView& view) -> const VersionVector& { return view.vector; });
}

void Gossip::start_round(Millis now) {
  next_round_ = now + config_.tuning.gossip_interval;
  std::erase_if(pushed_at_, [&](const auto& push) {
    return now - push.second > rounds_of_patience * config_.tuning.gossip_interval;
  });
  pull_from_best([&](const PeerView& view) -> const VersionVector& { return aged_[view.peer->name]; });
  reports_.each_fresh([&](const PeerView& view) { aged_[view.peer->name] = view.vector; });
}

void Gossip::pull_from_best(FunctionRef<const VersionVector&(const PeerView&)> offered) {
  std::vector<const PeerView*> with_journal;
  std::vector<const PeerView*> with_store;
  reports_.each_fresh([&](const PeerView& view) {
    if (replica_.vector().covers(offered(view))) {
      without_journal_.erase(view.peer->name);
    } else if (!without_journal_.contains(view.peer->name)) {
      if (!missing_from(offered(view)).empty()) with_journal.push_back(&view);
    } else if (!view.figures.catching_up) {
      with_store.push_back(&view);
    }
  });
  // Two peers in a row without the batches make it likely that no journal has them.
  if (!with_store.empty() && (with_journal.empty() || with_store.size() > 1)) {
    if (scans_.start(*with_store[host_.random() % with_store.size()]->peer)) without_journal_.clear();
  } else if (!with_journal.empty()) {
    const PeerView& view = *with_journal[host_.random() % with_journal.size()];
    pull(*view.peer, missing_from(offered(view)));
  }
}

VersionVector Gossip::missing_from(const VersionVector& offered) const {
  VersionVector missing = offered;
  missing.erase_if([&](Stamp stamp) {
    const Time have = replica_.vector()[stamp.writer];
    return have >= stamp.time || pushed_at_.contains(stamp.writer) ||
           early_.held_until({have, stamp.writer}) >= stamp.time;
  });
  return missing;
}

void Gossip::pull(Peer& peer, VersionVector until) {
  if (until.empty()) return;
  Pull request{++pulls_, {}, until};
  for (const Stamp stamp : until)
    request.from.raise({early_.held_until({replica_.vector()[stamp.writer], stamp.writer}), stamp.writer});
  peers_.send(peer, request);
  outstanding_ = {&peer, peer.link, request.id, host_.steady_time(), std::move(until), replica_.history().revision()};
}

void Gossip::send() {
  for (const Frame& batch : replica_.take_sealed()) peers_.broadcast_frame(batch);
  // One a turn, and none for a peer that has yet to take in the last answer, which bounds its queue.
  const auto ready = std::ranges::find_if(to_serve_, [&](const auto& request) {
    return peers_.backlog(*peers_.find(request.first)) <=
           config_.tuning.link_backlog_bytes + config_.tuning.transfer_bytes;
  });
  if (ready == to_serve_.end()) return;
  serve_pull(replica_, peers_, *peers_.find(ready->first), ready->second, config_.tuning.transfer_bytes);
  to_serve_.erase(ready);
  busy_ = busy_ || !to_serve_.empty();
}

}  // namespace tally
