#pragma once

#include "replica/host.hpp"

namespace tally {

/// A host with no network and a clock that stands still, for work on a data directory that is not being served.
class OfflineHost : public Host {
 public:
  /// A node that will write needs a truly random `writer`.
  explicit OfflineHost(Millis now = 0, WriterId writer = 1) : now_(now), next_random_(writer) {}

  void advance(Millis by) { now_ += by; }

  Millis wall_time() override { return now_; }
  Millis steady_time() override { return now_; }
  std::uint64_t random() override { return next_random_++; }
  void log(LogLevel /*level*/, std::string_view /*message*/) override {}
  LinkId dial(const std::string& /*peer_address*/) override { return ++links_; }
  void send(LinkId /*link*/, Frame /*frame*/) override {}
  std::size_t backlog(LinkId /*link*/) override { return 0; }
  void hang_up(LinkId /*link*/) override {}
  void wake(Session& /*session*/) override {}

 private:
  Millis now_;
  std::uint64_t next_random_;
  LinkId links_ = 0;
};

}  // namespace tally
