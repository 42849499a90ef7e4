#include "replica/scan_server.hpp"

namespace tally {
namespace {

constexpr std::size_t most_backups = 4;

}  // namespace

ScanServer::ScanServer(const Config& config, Replica& replica, Peers& peers, Host& host)
    : config_(config), replica_(replica), peers_(peers), host_(host) {
  peers.on<ScanRequest>([this](Peer& peer, const ScanRequest& request) { receive(peer, request); });
}

ScanServer::Scan ScanServer::begin(std::uint64_t id, std::optional<VersionVector> asked) {
  auto source = std::make_unique<ScanSource>(replica_.request_snapshot(), replica_.keyspace().history(),
                                             std::move(asked), config_.tuning);
  return {id, std::move(source), host_.steady_time(), 0, {}};
}

void ScanServer::receive(Peer& peer, const ScanRequest& request) {
  auto found = for_peers_.find(peer.name);
  if (found == for_peers_.end() || found->second.id != request.id) {
    // A second snapshot under one id could be mixed with the first, so only the very first request starts a scan.
    if (!request.vector || request.again || replica_.is_catching_up() || replica_.is_disk_full()) {
      return peers_.send(peer, ScanAnswer{request.id, 0, std::nullopt});
    }
    found = for_peers_.insert_or_assign(peer.name, begin(request.id, request.vector)).first;
  }
  Scan& scan = found->second;
  scan.used_at = host_.steady_time();
  for (; scan.acknowledged < request.next && !scan.unacknowledged.empty(); ++scan.acknowledged)
    scan.unacknowledged.pop_front();
  if (request.again && peers_.backlog(peer) == 0) {
    std::uint64_t index = scan.acknowledged;
    for (const std::string& chunk : scan.unacknowledged) peers_.send(peer, ScanAnswer{scan.id, index++, chunk});
  }
  if (scan.source->is_done() && scan.unacknowledged.empty()) for_peers_.erase(found);
}

void ScanServer::work() {
  if (for_peers_.empty() && for_backups_.empty()) return;
  const auto is_idle = [&](const auto& entry) {
    return host_.steady_time() - entry.second.used_at > scan_patience(config_.tuning);
  };
  std::erase_if(for_peers_, is_idle);
  std::erase_if(for_backups_, is_idle);
  for (auto& [name, scan] : for_peers_) {
    if (!scan.can_go_on()) continue;
    const std::uint64_t index = scan.acknowledged + scan.unacknowledged.size();
    peers_.send(*peers_.find(name),
                ScanAnswer{scan.id, index, scan.unacknowledged.emplace_back(scan.source->next_chunk())});
  }
}

bool ScanServer::is_busy() const {
  return std::ranges::any_of(for_peers_, [](const auto& entry) { return entry.second.can_go_on(); });
}

std::uint64_t ScanServer::begin_backup() {
  if (replica_.is_catching_up() || for_backups_.size() >= most_backups) return 0;
  // Small enough for every client's integers.
  const std::uint64_t id = (host_.random() >> 12) + 1;
  for_backups_.emplace(id, begin(id, std::nullopt));
  return id;
}

bool ScanServer::backup_chunk(std::uint64_t id, std::uint64_t index, std::string& chunk) {
  const auto found = for_backups_.find(id);
  if (found == for_backups_.end() || found->second.acknowledged != index) return false;
  Scan& scan = found->second;
  ++scan.acknowledged;
  // Until the snapshot is on disk the chunks are empty, and the time runs on.
  if (scan.source->is_ready()) scan.used_at = host_.steady_time();
  chunk = scan.source->is_ready() ? scan.source->next_chunk() : ScanChunk::encode(false, {}, {});
  if (scan.source->is_done()) for_backups_.erase(found);
  return true;
}

}  // namespace tally
