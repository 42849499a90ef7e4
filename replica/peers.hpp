#pragma once

#include <functional>
#include <map>
#include <set>

#include "persist/archive.hpp"
#include "replica/dialler.hpp"
#include "replica/host.hpp"
#include "replica/messages.hpp"

namespace tally {

/// Another node. The record lasts as long as this one runs, so pointers to it stay valid.
struct Peer {
  std::string name;
  /// Changes when it restarts.
  WriterId writer = 0;
  /// 0 while it cannot be reached.
  LinkId link = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;

  [[nodiscard]] bool is_linked() const { return link != 0; }
};

/// Keeps one link to each member, notices when one falls silent, and routes messages by their type.
/// A message may be lost, repeated or overtaken, so every protocol here tries again by itself.
class Peers {
 public:
  Peers(const Config& config, Membership& membership, Host& host, WriterId writer);

  /// Views in a message last until the handler returns. A handler that throws Malformed ends the link.
  template <class Message>
  void on(std::function<void(Peer&, const Message&)> handler) {
    on_frame(Message::type, [handler = std::move(handler)](Peer& peer, std::string_view frame) {
      handler(peer, decode<Message>(frame.substr(1)));
    });
  }
  void on_frame(MessageType type, std::function<void(Peer&, std::string_view)> handler) {
    handlers_[type] = std::move(handler);
  }
  /// Tells of every new link, also one that replaces another to the same peer.
  void on_link(std::function<void(Peer&)> observer) { link_observers_.push_back(std::move(observer)); }

  /// Frames leave after this turn's sync. Those for a peer without a link are dropped.
  template <class Message>
  void send(Peer& peer, const Message& message) {
    if (peer.is_linked()) send_frame(peer, frame_of(message));
  }
  /// To every linked peer that keeps up.
  template <class Message>
  void broadcast(const Message& message) {
    if (!peers_.empty()) broadcast_frame(frame_of(message));
  }
  void send_frame(Peer& peer, Frame frame);
  void broadcast_frame(const Frame& frame);
  [[nodiscard]] std::size_t backlog(const Peer& peer) const { return peer.is_linked() ? host_.backlog(peer.link) : 0; }

  /// Null if it has never been linked.
  [[nodiscard]] Peer* find(const std::string& name);
  [[nodiscard]] bool is_linked(const std::string& name) const;
  [[nodiscard]] std::map<std::string, Peer>& all() { return peers_; }
  /// Until this node knows another member: a seed that may lead to one. Otherwise null.
  [[nodiscard]] const std::string* awaited_seed() const;

  void cut(const std::string& name);
  [[nodiscard]] bool is_cut(const std::string& name) const { return cut_.contains(name); }
  void heal();

  // See Node.
  void link_opened(LinkId id);
  void link_closed(LinkId id);
  void link_progressed(LinkId id);
  void receive(LinkId id, std::string_view frame);
  /// Dials, and drops silent links.
  void work();
  void flush();

 private:
  struct Link {
    /// Empty if the other side dialled.
    std::string dialled;
    /// Of two links between the same nodes, both keep the one with the lower rank.
    std::pair<std::string, std::uint64_t> rank;
    Peer* peer = nullptr;
    Millis heard = 0;
    Millis greeted = 0;
    bool open = false;
    bool reached_a_peer = false;
    /// The other side has shown that it got the Hello.
    bool confirmed = false;
  };

  template <class Message>
  static Frame frame_of(const Message& message) {
    Bytes out;
    out.byte(static_cast<std::uint8_t>(Message::type));
    OutputArchive(out) << message;
    return std::make_shared<const std::string>(out.view());
  }

  void greet(LinkId id, Link& link);
  /// Returns whether to keep the link.
  bool admit(LinkId id, Link& link, const Hello& hello);
  void hang_up(LinkId id, std::string_view why);
  void forget_link(LinkId id, std::string_view why);

  const Config& config_;
  Membership& membership_;
  Host& host_;
  WriterId writer_;
  Dialler dialler_;
  std::map<std::string, Peer> peers_;
  std::map<LinkId, Link> links_;
  std::set<std::string> cut_;
  std::set<std::string> own_addresses_{config_.peer_address};
  std::map<MessageType, std::function<void(Peer&, std::string_view)>> handlers_;
  std::vector<std::function<void(Peer&)>> link_observers_;
  std::vector<std::pair<LinkId, Frame>> outbox_;
  std::uint64_t dials_ = 0;
  Millis next_round_ = 0;
  Millis last_round_ = 0;
  WriterId last_namesake_ = 0;
};

}  // namespace tally
