#pragma once

#include <array>

#include "net/peer_links.hpp"
#include "replica/host.hpp"

namespace tally {

/// The real world: the system's clocks, OpenSSL's randomness, the log and TCP.
class ServerHost : public Host {
 public:
  explicit ServerHost(PeerLinks& links) : links_(links) {}

  Millis wall_time() override;
  Millis steady_time() override;
  std::int64_t steady_micros() override;
  std::uint64_t random() override;
  void log(LogLevel level, std::string_view message) override;

  LinkId dial(const std::string& peer_address) override { return links_.dial(peer_address); }
  void send(LinkId link, Frame frame) override { links_.send(link, *frame); }
  std::size_t backlog(LinkId link) override { return links_.backlog(link); }
  void hang_up(LinkId link) override { links_.hang_up(link); }
  void wake(Session& session) override { static_cast<ConnectionSession&>(session).owner.wake(); }

 private:
  PeerLinks& links_;
  /// OpenSSL takes as long for one number as for many.
  std::array<std::uint64_t, 128> randoms_{};
  std::size_t randoms_left_ = 0;
};

}  // namespace tally
