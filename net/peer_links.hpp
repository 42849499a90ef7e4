#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "net/loop.hpp"
#include "net/relay.hpp"
#include "replica/host.hpp"

namespace tally {

/// The connections to other nodes. Host states the contracts of `dial`, `send`, `backlog` and `hang_up`.
class PeerLinks {
 public:
  /// `tls` is null if there is no cluster secret.
  PeerLinks(Loop& loop, Reactor& reactor, const TlsContext* tls) : loop_(loop), reactor_(reactor), tls_(tls) {}

  void accept(std::unique_ptr<Socket> socket);
  LinkId dial(const std::string& peer_address);
  void send(LinkId link, std::string_view frame);
  [[nodiscard]] std::size_t backlog(LinkId link) const;
  void hang_up(LinkId link);
  [[nodiscard]] Relay& relay() { return relay_; }

 private:
  class Link;

  Link& add(const std::optional<std::string>& dialled_address);
  [[nodiscard]] Link* find(LinkId link) const;

  Loop& loop_;
  Reactor& reactor_;
  const TlsContext* tls_;
  Relay relay_{loop_, *this};
  LinkId last_id_ = 0;
  /// The loop owns them, and each leaves here when it closes.
  std::map<LinkId, Link*> links_;
  /// Accepted links that have not yet sent a frame, oldest first.
  std::set<LinkId> strangers_;
};

}  // namespace tally
