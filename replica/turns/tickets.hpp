#pragma once

#include <map>
#include <set>
#include <vector>

#include "replica/turns/turn_message.hpp"

namespace tally {

/// This node's open requests for turns, and how far each has got with each other member.
class Tickets {
 public:
  /// `Covered` means that the member has granted it, and that this node holds all that the member held then.
  enum class Stage : std::uint8_t { Asked, Granted, Covered };
  struct Progress {
    Stage stage = Stage::Asked;
    /// When the member last spoke of the ticket, or was first asked.
    Millis since = 0;
  };
  struct Ticket {
    TurnMessage::Ask ask;
    Millis opened = 0;
    /// By the member's place in the member list.
    std::vector<Progress> members;
  };

  explicit Tickets(WriterId writer) : writer_(writer) {}

  [[nodiscard]] const std::map<TicketId, Ticket>& all() const { return tickets_; }

  /// Its stamp is above every stamp that `witness` was given.
  TicketId open(TurnKeys keys, Millis now);
  void close(TicketId id);
  void witness(Time time) { clock_.witness(time); }
  /// Whether an open ticket with a lower stamp shares a key with another node's ask.
  [[nodiscard]] bool precede(const TurnMessage::Ask& ask, WriterId asker) const;

  /// Does nothing if the ticket is closed, or is past that stage.
  void advance(TicketId id, std::size_t member, Stage stage, Millis now);
  /// Voids every answer, and awaits those of this many members.
  void start_over(std::size_t members);
  /// The open tickets that every member has covered since the last call.
  std::vector<TicketId> take_ready();

 private:
  static bool is_ready(const Ticket& ticket);

  WriterId writer_;
  LamportClock clock_;
  TicketId last_id_ = 0;
  std::size_t members_ = 0;
  std::map<TicketId, Ticket> tickets_;
  /// Each key of each ticket, with the ticket's time.
  std::multiset<std::pair<std::uint64_t, Time>> claims_;
  std::vector<TicketId> ready_;
};

}  // namespace tally
