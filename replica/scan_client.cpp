#include "replica/scan_client.hpp"

#include <fmt/core.h>

#include "replica/scan_server.hpp"

namespace tally {

ScanClient::ScanClient(const Config& config, Replica& replica, Peers& peers, Host& host)
    : config_(config), replica_(replica), peers_(peers), host_(host) {
  peers.on<ScanAnswer>([this](Peer& peer, const ScanAnswer& answer) { receive(peer, answer); });
}

bool ScanClient::start(Peer& peer) {
  const Millis now = host_.steady_time();
  if (!replica_.is_spool_free() || now < not_before_) return false;
  replica_.seal();
  try {
    request(transfer_.emplace(
                Transfer{&peer, host_.random(), replica_.vector(), {replica_.disk(), replica_.vector()}, now}),
            false);
  } catch (const DiskFull&) {
    not_before_ = now + config_.tuning.heartbeat_interval;
    return false;
  }
  host_.log(LogLevel::Info, fmt::format("catching up from the store of {}", peer.name));
  return true;
}

void ScanClient::request(Transfer& transfer, bool again) {
  transfer.asked_at = host_.steady_time();
  peers_.send(*transfer.peer, ScanRequest{transfer.id, transfer.next, again,
                                          transfer.next == 0 ? std::optional(transfer.asked) : std::nullopt});
}

void ScanClient::receive(Peer& peer, const ScanAnswer& answer) {
  if (!transfer_ || transfer_->id != answer.id || transfer_->peer != &peer) return;
  if (!answer.chunk) return give_up("it cannot serve the scan");
  Transfer& transfer = *transfer_;
  if (answer.index < transfer.next || answer.index - transfer.next >= scan_window) return;
  transfer.ahead.emplace(answer.index, *answer.chunk);
  if (answer.index != transfer.next) return;
  transfer.progress_at = host_.steady_time();
  bool is_whole = false;
  try {
    while (const auto chunk = transfer.ahead.extract(transfer.next)) {
      ++transfer.next;
      is_whole = transfer.spool.add(chunk.mapped());
      if (is_whole) break;
    }
  } catch (const DiskFull& full) {
    return give_up(full.what());
  } catch (const Malformed& malformed) {
    give_up(malformed.what());
    throw;
  }
  request(transfer, false);
  if (!is_whole) return;
  if (!replica_.reserve(transfer.spool.header().writers.size() * sizeof(WriterState)))
    return give_up("the disk is full");
  replica_.begin_merge(transfer.spool.header());
  transfer_.reset();
}

void ScanClient::work() {
  if (!transfer_) return;
  const Millis now = host_.steady_time();
  const Tuning& tuning = config_.tuning;
  const Millis patience = transfer_->peer->is_linked() ? scan_patience(tuning) : tuning.silence_limit;
  if (now - transfer_->progress_at > patience) return give_up("it stopped answering");
  if (now - transfer_->asked_at > tuning.heartbeat_interval) request(*transfer_, true);
}

void ScanClient::give_up(std::string_view why) {
  host_.log(LogLevel::Warning,
            fmt::format("the catch-up from {} will start over: {}", transfer_.value().peer->name, why));
  transfer_.reset();
  replica_.disk().remove(spool_file);
  not_before_ = host_.steady_time() + config_.tuning.heartbeat_interval;
}

}  // namespace tally
