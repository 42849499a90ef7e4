#include "replica/reports.hpp"

#include <fmt/core.h>

namespace tally {
namespace {

/// Larger clusters report less often, so that a node sends about as many reports as with this many peers.
constexpr Millis peers_at_full_rate = 10;

}  // namespace

Reports::Reports(const Config& config, Replica& replica, Membership& membership, Peers& peers, Host& host)
    : config_(config), replica_(replica), membership_(membership), peers_(peers), host_(host) {
  peers.on<Report>([this](Peer& peer, const Report& report) { receive(peer, report); });
  peers.on<ReportRequest>([this](Peer& peer, const ReportRequest& request) {
    auto& requested = exchanges_.at(peer.name).requested;
    // The oldest is answered first, or a stream of requests could put off every answer.
    if (!requested || replica_.vector().covers(*requested)) requested = request.writes;
    is_awaited_ = true;
  });
  peers.on_link([this](Peer& peer) {
    Exchange& exchange = exchanges_[peer.name];
    if (exchange.view.peer == nullptr) exchange.view.level_at = exchange.level_target_at = host_.steady_time();
    exchange.view.peer = &peer;
    exchange.view.is_fresh = false;
    exchange.view.acknowledged = exchange.received = {};
    exchange.serial_received = 0;
    exchange.requested.emplace();
    is_awaited_ = true;
  });
}

const PeerView* Reports::find(const std::string& name) const {
  const auto found = exchanges_.find(name);
  return found == exchanges_.end() ? nullptr : &found->second.view;
}

void Reports::each_fresh(FunctionRef<void(const PeerView&)> visit) const {
  for (const auto& [name, exchange] : exchanges_) {
    if (exchange.view.is_fresh && exchange.view.peer->is_linked()) visit(exchange.view);
  }
}

void Reports::receive(Peer& peer, const Report& report) {
  Exchange& exchange = exchanges_.at(peer.name);
  PeerView& view = exchange.view;
  if (report.serial <= exchange.serial_received) return;
  exchange.serial_received = report.serial;
  exchange.received = report.revisions;
  // The peer may have come back with less than it had.
  if (!std::exchange(view.is_fresh, true)) {
    view.vector = {};
    view.writes.clear();
  }
  for (const Report::Progress& writer : report.writers) {
    view.vector.raise(writer.latest);
    view.writes[writer.latest.writer] = writer.writes;
  }
  for (const Member& member : report.members) membership_.merge(member);
  view.acknowledged = report.acknowledged;
  view.figures = report.figures;
  __builtin_sub_overflow(report.figures.wall_time, replica_.now(), &view.clock_skew);

  settle(exchange);
  if (!exchange.unsettled || exchange.unsettled->writer != peer.writer) {
    exchange.unsettled = {peer.writer, view.vector, report.figures.wall_time};
    settle(exchange);
  }
  if (view.vector.covers(exchange.level_target)) {
    view.level_at = view.vector.covers(replica_.vector()) ? host_.steady_time() : exchange.level_target_at;
    exchange.level_target = replica_.vector();
    exchange.level_target_at = host_.steady_time();
  }
  digest_differs_ = digest_differs_ || (view.figures.digest != replica_.digest() && view.vector == replica_.vector());
}

void Reports::settle(Exchange& exchange) {
  if (exchange.unsettled && !replica_.is_catching_up() && replica_.vector().covers(exchange.unsettled->vector)) {
    exchange.view.settled = std::exchange(exchange.unsettled, std::nullopt);
  }
}

void Reports::send() {
  if (std::exchange(digest_differs_, false)) check_digest();
  if (std::exchange(requesting_, false)) peers_.broadcast(ReportRequest{replica_.frontier()});
  const Millis now = host_.steady_time();
  const bool is_round = now >= next_round_;
  if (!is_round && !is_awaited_) return;
  const Tuning& tuning = config_.tuning;
  if (is_round) next_round_ = now + tuning.gossip_interval / 2;
  const Millis interval = tuning.gossip_interval * (1 + static_cast<Millis>(exchanges_.size()) / peers_at_full_rate);
  const Report::Revisions revisions{replica_.history().revision(), membership_.revision()};
  is_awaited_ = false;
  for (auto& [name, exchange] : exchanges_) {
    if (!exchange.view.peer->is_linked()) continue;
    const Millis pause =
        std::min(exchange.sent != revisions ? interval : tuning.heartbeat_interval, tuning.heartbeat_interval);
    const bool is_answer = exchange.requested && replica_.vector().covers(*exchange.requested);
    if (is_answer) exchange.requested.reset();
    if (is_answer || (is_round && now - exchange.sent_at >= pause)) send_report(exchange, now);
    is_awaited_ = is_awaited_ || exchange.requested.has_value();
  }
}

void Reports::send_report(Exchange& exchange, Millis now) {
  const History& history = replica_.history();
  const Report::Revisions known = exchange.view.acknowledged;
  Keyspace& keyspace = replica_.keyspace();
  Report report;
  report.serial = ++serial_;
  report.revisions = exchange.sent = {history.revision(), membership_.revision()};
  report.acknowledged = exchange.received;
  report.figures = {replica_.now(), replica_.digest(), keyspace.totals().keys, keyspace.tombstones().count(),
                    replica_.is_catching_up()};
  for (History::Number number = 0; known.writers < history.revision() && number < history.writers().size(); ++number) {
    const WriterState& writer = history.writers()[number];
    if (history.revision_of(number) > known.writers) report.writers.push_back({writer.latest, writer.writes});
  }
  if (known.members < membership_.revision()) {
    for (const auto& [name, entry] : membership_.entries()) {
      if (entry.revision > known.members) report.members.push_back(entry.member);
    }
  }
  exchange.sent_at = now;
  peers_.send(*exchange.view.peer, report);
}

/// Nodes with the same writes must have the same digest. The smaller group repairs itself from the larger one; on a
/// tie, the group without the first name does. It loses nothing by that, since the others have all its writes.
void Reports::check_digest() {
  if (replica_.is_catching_up()) return;
  std::map<std::uint64_t, std::vector<std::string>> groups{{replica_.digest(), {config_.name}}};
  each_fresh([&](const PeerView& view) {
    if (!view.figures.catching_up && view.vector == replica_.vector())
      groups[view.figures.digest].push_back(view.peer->name);
  });
  const std::vector<std::string>& mine = groups.at(replica_.digest());
  for (const auto& [digest, names] : groups) {
    if (digest == replica_.digest()) continue;
    const std::string cause = fmt::format("{} has the same writes as this node but other data", names.front());
    const bool is_tie = names.size() == mine.size();
    // A tie waits for the members whose vote could still come.
    std::size_t linked = 1;
    std::size_t voted = 0;
    each_fresh([&](const PeerView&) { ++linked; });
    for (const auto& group : groups) voted += group.second.size();
    if (is_tie ? voted == linked && std::ranges::min(names) < std::ranges::min(mine) : names.size() > mine.size())
      throw Damage(cause);
    if (std::exchange(logged_digest_, digest) == digest) continue;
    ++replica_.figures().damage;
    host_.log(LogLevel::Error, "damage: " + cause);
  }
}

}  // namespace tally
