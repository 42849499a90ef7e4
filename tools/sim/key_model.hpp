// The judge's idea of a key, which follows the documented rules and shares no merge code with the nodes.
//
// It keeps every effect that any operation ever had, with the operations that saw it and so replaced it. A node that
// has a set of operations must show the effects of those, less the ones that another of those replaced.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crdt/amount.hpp"
#include "crdt/function_ref.hpp"
#include "crdt/version_vector.hpp"
#include "replica/summary.hpp"

namespace tally::sim {

inline constexpr Millis no_deadline = std::numeric_limits<Millis>::max();

/// Empty for the key itself.
using Member = std::optional<std::string>;

struct Effect {
  enum class Kind : std::uint8_t { Add, GrowAdd, Like, Unlike, Forever, Text, Increment, Origin, Deadline };

  Kind kind = Kind::Add;
  Member member{};
  std::string text{};
  Amount amount{};
  /// A like's shown time, or a deadline.
  Millis time = 0;
  /// Of a deadline: whether it came with a value, and the places of the origins that it saw.
  bool with_value = false;
  std::vector<std::size_t> origins{};
  /// An operation goes by the last stamp that it took.
  Stamp operation{};
  std::vector<Stamp> replaced_by{};
  /// Decides which of two clicks or texts is the later.
  Stamp order{};
};

using Effects = std::vector<Effect>;

/// A key as one node must show it at one moment. Writes add to `effects`.
class KeyModel {
 public:
  /// `seen` gives the operations that the node has, and covers `operation`, to which writes belong.
  KeyModel(Effects& effects, FunctionRef<const VersionVector&(const Member&)> seen, Millis now, Stamp operation);

  /// Type::None once it has expired.
  [[nodiscard]] Type type() const { return has_expired() ? Type::None : stored_type(); }
  [[nodiscard]] bool exists() const { return type() != Type::None; }
  [[nodiscard]] bool has_expired() const { return now_ > deadline(); }
  /// Whether or not it has expired.
  [[nodiscard]] Type stored_type() const;
  [[nodiscard]] bool has_clash() const;
  [[nodiscard]] Millis deadline() const;
  /// Members or fields, each with its latest effect.
  [[nodiscard]] std::map<std::string, Effect> members() const { return members_as(type()); }
  [[nodiscard]] std::optional<std::string> value(const Member& member) const;
  /// The value, then the texts that lost to it.
  [[nodiscard]] std::vector<std::string> versions() const;
  /// Whether a member has a live effect of one of these kinds, shown or not.
  [[nodiscard]] bool has(const Member& member, std::initializer_list<Effect::Kind> kinds) const;

  /// Runs `change`. A key that it creates gets a fresh life, and one that it empties loses its deadline.
  void write(FunctionRef<void()> change);
  void add(Effect effect);
  /// Replaces the effects of these kinds on a member. True if there were any.
  bool replace(const Member& member, std::initializer_list<Effect::Kind> kinds);
  /// As DEL does, or with `forevers` as FLUSHALL does.
  void erase(bool forevers = false);
  void erase_members();
  void begin_life();
  void set_deadline(Millis deadline, bool with_value);

 private:
  [[nodiscard]] std::map<std::string, Effect> members_as(Type type) const;
  [[nodiscard]] bool holds(Type type) const;
  [[nodiscard]] bool is_shown_like(const Effect& effect) const;
  [[nodiscard]] std::vector<std::size_t> places_of(Effect::Kind kind) const;
  bool replace_if(FunctionRef<bool(const Effect&)> unwanted);

  Effects& effects_;
  Millis now_;
  Stamp operation_;
  /// Places in `effects_`, the earliest effect first.
  std::vector<std::size_t> live_;
};

}  // namespace tally::sim
