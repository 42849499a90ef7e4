// Takes turns per key across the cluster, by the mutual exclusion of Ricart and Agrawala.
//
// A ticket asks every other member. A member grants it unless a ticket of its own with a lower stamp shares a key, and
// then grants it as soon as that one has run. A grant carries the member's frontier. Once this node covers them all,
// the command runs in one step, so a turn is never held. Nothing is stored, because of two rules:
//
// - A new link voids all grants. The member may have restarted, and forgotten which stamps it has let go first.
// - A grant counts only while both nodes have the same member list. So two nodes cannot each leave the other out.
#pragma once

#include <optional>
#include <string>

#include "crdt/function_ref.hpp"
#include "replica/config.hpp"
#include "replica/host.hpp"
#include "replica/turns/tickets.hpp"

namespace tally {

class Cluster;
class Replica;
struct Peer;

class Turns {
 public:
  /// Without a refusal it is the ticket's turn, until the call returns. A refusal is the text of an error reply.
  using Decide = FunctionRef<void(TicketId, const std::optional<std::string>& refusal)>;

  /// The arguments outlive it.
  Turns(const Config& config, Replica& replica, Cluster& cluster, Host& host);

  /// There is nobody to ask, so a condition needs no ticket.
  [[nodiscard]] bool is_alone() const;
  /// Without keys, a ticket waits only for the writes that the members hold.
  TicketId open(TurnKeys keys);
  void withdraw(TicketId id);

  /// Call once per round of the event loop, before the sync. Each ticket is decided once, and is closed by that.
  void work(Decide decide);

 private:
  struct Grant {
    std::vector<TicketId> tickets;
    VersionVector frontier;
  };
  /// What has passed between this node and one peer on their present link.
  struct Exchange {
    std::uint64_t roster = 0;
    bool catching_up = false;
    /// Its asks that this node has yet to grant, and those of them that have just arrived.
    std::map<TicketId, TurnMessage::Ask> asks;
    std::vector<TicketId> arrived;
    /// Its grants whose frontiers this node does not cover yet.
    std::vector<Grant> grants;
    std::optional<Millis> missed_since;
  };

  void receive(const Peer& peer, const TurnMessage& message);
  void follow_membership();
  void start_over();
  void run_ready(Decide decide);
  void refuse_hopeless(Decide decide, bool checks_silence);
  void send(bool repeats);
  void answer(const Peer& peer, Exchange& exchange, TurnMessage& message);

  /// Why this node cannot decide, whatever the members say.
  [[nodiscard]] std::optional<std::string> own_obstacle() const;
  [[nodiscard]] bool is_down(const std::string& name);
  [[nodiscard]] std::string silence_of(const std::string& name, Tickets::Stage stage);
  [[nodiscard]] const std::vector<std::string>& members() const;

  const Tuning& tuning_;
  Replica& replica_;
  Cluster& cluster_;
  Host& host_;
  Tickets tickets_;
  std::map<std::string, Exchange> exchanges_;
  std::uint64_t membership_revision_ = 0;
  std::uint64_t roster_ = 0;
  /// The members have been asked about the tickets up to this one.
  TicketId asked_until_ = 0;
  Millis next_repeat_ = 0;
  Millis next_silence_check_ = 0;
  /// An ask has arrived or a ticket has closed, so there may be something to answer.
  bool owes_answers_ = false;
};

}  // namespace tally
