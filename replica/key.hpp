#pragma once

#include <optional>
#include <string_view>

#include "crdt/amount.hpp"
#include "crdt/draft.hpp"
#include "crdt/function_ref.hpp"
#include "crdt/lifetime.hpp"
#include "replica/event.hpp"
#include "replica/key_row.hpp"

namespace tally {

/// A key as commands read it: an expired one looks absent.
///
/// It lives on the stack for part of one command, and borrows its name. Values in the cells that it returns stay valid
/// until the key is written or closed. While a key is open for writing, nothing else may have the same key open.
class KeyReader {
 public:
  KeyReader(Keyspace& keyspace, Name name, Space space = Space::Keys);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool exists() const { return type_ != Type::None; }
  /// Members or fields, in constant time. 0 for a string.
  [[nodiscard]] std::uint64_t size() const;
  /// lifetime::never if it has none.
  [[nodiscard]] Millis deadline() const;
  /// The key's own cell, which holds a string's value: see crdt/value.hpp. Meaningful only if the key exists.
  [[nodiscard]] const Cell& head() const { return row_.head(); }
  /// A member's or field's cell, to be read with its type's file in crdt/.
  [[nodiscard]] Cell member(Name name);
  /// Visits the visible members in the order of their positions, from `from`, until `visit` returns false.
  /// It may read and write other keys.
  void each_member(std::uint64_t from, FunctionRef<bool(const Name&, const Cell&)> visit);
  /// Everything stored, hidden facts and tombstones included.
  [[nodiscard]] KeyRow& row() { return row_; }

 protected:
  KeyRow row_;
  Type type_ = Type::None;
  bool expired_ = false;
};

/// A key open for writing. Opening an expired key deletes it. Callers check the type, and check everything else that
/// can fail, before the first write: there is no undo.
///
/// Creating the key, and ending its deadline when the last member goes, need no calls of their own.
class KeyWriter : public KeyReader {
 public:
  /// `event` is announced once, on every node, if anything is written.
  KeyWriter(Keyspace& keyspace, Name name, Event event, Space space = Space::Keys);

  /// The writes that follow are announced as another event.
  void announce(Event event);

  /// Calls `write(Draft&)` on a member's cell, makes whatever it drafted, and returns its result. For example
  /// `key.edit(name, add_wins_set::add)`. Removing the last member also announces Event::Del.
  auto edit(Name member, const auto& write) {
    Cell cell = row_.member(member);
    Draft draft(cell, next_stamp());
    const auto result = write(draft);
    if (!draft.empty()) write_member(member, cell, draft);
    return result;
  }

  /// Makes the key a string with this value, whatever it was, to end at `deadline`.
  void set(std::string_view value, Millis deadline = lifetime::never);
  /// The same, keeping the deadline that the key has.
  void set_keeping_deadline(std::string_view value);
  /// Adds to a string's number: see value::increment.
  void increment(Amount by);
  /// The key must exist. lifetime::never makes it persistent.
  void set_deadline(Millis deadline);
  /// Deletes all that this node sees of the key but its forever facts, also if it does not exist. A set or a hash
  /// without counters goes in constant time.
  void erase();

 private:
  [[nodiscard]] Stamp next_stamp() const;
  void write_member(Name member, Cell& cell, Draft& draft);
  void write_head(FunctionRef<void(Draft&)> write);
  bool has_deletable_members();
  void erase_members();
  void erase_members_one_by_one(Kinds holding);
  void assign(std::string_view value, FunctionRef<void(Draft&)> write_lifetime);
  void record(Change change, const Edit& edit);

  Event event_;
  /// The time of this writer's last fact. While it is the batch's latest, the next change need not name the key.
  Time written_until_ = 0;
  bool announced_ = false;
};

}  // namespace tally
