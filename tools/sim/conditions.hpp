// Clients that race with conditional commands, and the check that what they saw is linearizable per key.
#pragma once

#include <deque>
#include <set>

#include "tools/sim/linearizability.hpp"
#include "tools/sim/world.hpp"

namespace tally::sim {

/// Every write has a value of its own and tells what it replaced. So a refused write that took effect, a lost write and
/// a repeated one each leave a history that no order explains.
class Conditions : public Workload {
 public:
  /// Sends a request without waiting. docs/simulator.md lists the names.
  void send(World& world, Machine& machine, const std::string& name, const std::string& key);
  /// Call before every step. One that voids the guarantee ends the history, and the run's end starts another.
  void foresee(World& world, const Words& step);
  void finish(World& world) override;

 private:
  struct Kind;
  /// One request, with its repeats if it has an id.
  struct Operation {
    const Kind* kind = nullptr;
    Words keys;
    std::string value;
    /// The value that its condition names.
    std::string old;
    std::string text;
    std::uint64_t began = 0;
    std::uint64_t ended = Observation::unanswered;
    /// The attempts that were not refused, and may have had an effect.
    std::size_t attempts = 0;
    std::optional<Words> reply{};
    /// Its node may not have been a member at the time, so others need not see it.
    bool is_stray = false;
  };

  static const Kind& kind_named(std::string_view name);
  Operation& begin(const Kind& kind, const Words& keys);
  void attempt(World& world, Machine& machine, Operation& operation);
  void answered(World& world, Operation& operation, const Words& reply);
  [[nodiscard]] bool is_void(const World& world) const { return is_void_ || world.judge.flushes() != flushes_; }
  void await_replies(World& world) const;
  void race_at_rest(World& world);
  void check(World& world) const;
  void check_count(const Operation& read) const;
  [[nodiscard]] static Observation observe(const Operation& operation, std::size_t key);

  std::deque<Operation> operations_;
  std::map<std::string, std::string> last_seen_;
  std::map<std::string, std::size_t> uses_;
  std::uint64_t clock_ = 0;
  std::size_t in_flight_ = 0;
  std::string last_connection_;
  bool is_void_ = false;
  std::size_t flushes_ = 0;
  bool receipts_may_expire_ = false;
  /// The machines that have left or been forgotten at some time.
  std::set<std::string> outsiders_;
  std::set<std::string> newcomers_;
};

}  // namespace tally::sim
