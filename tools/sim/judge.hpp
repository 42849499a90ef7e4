#pragma once

#include <limits>
#include <map>
#include <set>
#include <span>

#include "tools/sim/command_model.hpp"
#include "tools/sim/ledger.hpp"

namespace tally::sim {

class Machine;
class World;

/// Holds every node to the promises and the conflict rules. Each method throws Violation.
///
/// A node's version vector says which operations it has. The judge checks that claim against the ledger, and then
/// every reply against what those operations add up to.
class Judge {
 public:
  static constexpr std::size_t every_key = std::numeric_limits<std::size_t>::max();
  /// The keys of a workload with a verdict of its own start with this. They are strings without deadlines.
  static constexpr std::string_view foreign_prefix = "turn:";

  explicit Judge(World& world) : world_(world) {}

  /// Runs commands that the model knows, several as one transaction, and returns the reply.
  Words run(Machine& machine, std::span<const Words> commands);
  /// Call it before a node gets a command in any other way. The keys that it may write are no longer judged.
  void exempt(const Words& command);
  /// Reads up to `keys` keys in every way that suits their types.
  void audit(Machine& machine, std::size_t keys);
  /// A key that the node still stores, although its deadline lies before `passed`.
  std::optional<std::string> overdue_key(Machine& machine, Millis passed);
  /// How often FLUSHALL has run.
  [[nodiscard]] std::size_t flushes() const { return flushes_; }

  void started(Machine& machine);
  void turn_ending(Machine& machine);
  void turn_ended(Machine& machine);
  void left(Machine& machine);

 private:
  struct Record {
    VersionVector audited;
    /// All that any of its disks ever promised.
    VersionVector ever_held;
    Millis latest_clock = std::numeric_limits<Millis>::min();
    /// What it deletes now is part of a command.
    bool executing = false;
    bool catching_up = false;
  };

  Words ask(Machine& machine, const Words& command);
  std::vector<Words> execute(Machine& machine, std::span<const Words> commands);
  void compare(Machine& machine, const Viewpoint& at, const Words& command, const Words& reply);
  void record(Machine& machine, Time after, std::string text);
  void learn_stamps(Machine& machine, const std::string& key, Time after);
  void reaped(Machine& machine, const std::string& key);
  KeyModel model_of(Machine& machine, const std::string& key);
  void audit_key(Machine& machine, const std::string& key);
  void audit_totals(Machine& machine);
  void check_claim(Machine& machine);
  void check_digests(Machine& machine);

  World& world_;
  History history_;
  Ledger ledger_;
  std::map<const Machine*, Record> records_;
  std::set<std::string> exempt_keys_;
  std::size_t flushes_ = 0;
};

}  // namespace tally::sim
