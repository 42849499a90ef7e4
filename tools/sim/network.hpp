#pragma once

#include <cstdint>
#include <queue>
#include <set>
#include <vector>

#include "replica/host.hpp"

namespace tally::sim {

class Machine;
class World;

/// What reaches one end of a link.
struct Packet {
  enum class Kind : std::uint8_t { Opened, Closed, Data };

  Kind kind = Kind::Data;
  LinkId link = 0;
  Frame frame;
};

/// Links between machines. They treat frames worse than TCP does: a frame can be lost while its link lives on.
class Network {
 public:
  struct Conditions {
    std::int64_t loss_percent = 0;
    std::int64_t duplicate_percent = 0;
    std::int64_t reorder_percent = 0;
    Millis least_delay = 1;
    Millis most_delay = 3;
  };

  explicit Network(World& world) : world_(world) {}

  /// A null `target` is an address where nobody listens.
  LinkId dial(Machine& from, Machine* target);
  void send(LinkId link, Frame frame);
  /// Bytes sent that the other node has not read yet.
  [[nodiscard]] std::size_t backlog(LinkId link) const { return ends_.at(link).backlog; }
  void hang_up(LinkId link);
  /// The machine's process is gone. If it went `silently`, peers find out only when a frame meets its successor.
  void hang_up_all(const Machine& machine, bool silently);
  /// Breaks the machine's links, and tells both ends.
  void reset(const Machine& machine);
  /// The machine takes a packet that was delivered to it. False if it has hung up since.
  bool consume(const Packet& packet);

  void cut(const Machine& from, const Machine& to) { cuts_.emplace(&from, &to); }
  void heal() { cuts_.clear(); }
  [[nodiscard]] bool joins(const Machine& a, const Machine& b) const { return passes(a, b) && passes(b, a); }

  [[nodiscard]] Millis next_arrival() const;
  void deliver_due();

  Conditions conditions;

 private:
  /// The two ends of a link have ids that differ in the last bit, and the even one dialled.
  struct End {
    Machine* owner = nullptr;
    bool live = false;
    std::size_t backlog = 0;
    Millis last_arrival = 0;
  };
  struct InFlight {
    Millis arrival;
    std::uint64_t order;
    Packet packet;

    bool operator<(const InFlight& other) const {
      return std::pair(arrival, order) > std::pair(other.arrival, other.order);
    }
  };

  [[nodiscard]] bool passes(const Machine& from, const Machine& to) const { return !cuts_.contains({&from, &to}); }
  Millis delay();
  void post(Packet packet);
  void post_at(Millis arrival, Packet packet) { in_flight_.push({arrival, ++posted_, std::move(packet)}); }
  void connect(LinkId link);
  void arrive(Packet packet);

  World& world_;
  std::vector<End> ends_ = std::vector<End>(2);
  std::priority_queue<InFlight> in_flight_;
  std::set<std::pair<const Machine*, const Machine*>> cuts_;
  std::uint64_t posted_ = 0;
};

}  // namespace tally::sim
