// The slot kernel, which every type shares.
//
// A cell holds the stamped facts about one member of a key, or about the key itself. A write cancels the slots that it
// sees and adds its own, so what is left are the writes that nothing has replaced. A remove adds a tombstone.
//
// Merge laws. A cell and the version vector of its holder form a semilattice under `join`, which is therefore
// commutative, associative and idempotent. Applying an edit after its causes equals joining the cell that it was made
// on, so concurrent edits commute.
#pragma once

// GCC takes the heap storage of a small_vector for its inline storage, and warns of reads past that.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <boost/container/small_vector.hpp>
#pragma GCC diagnostic pop

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "crdt/stamp.hpp"
#include "crdt/version_vector.hpp"

namespace tally {

/// What a slot says. The numbers are stored.
enum class Kind : std::uint8_t {
  Tombstone,     ///< Something was removed from this cell.
  KeyTombstone,  ///< Members were removed from this key all at once.
  Member,        ///< add_wins_set.hpp
  GrowMember,    ///< grow_set.hpp
  Like,          ///< likes.hpp
  Unlike,
  Forever,
  Text,  ///< value.hpp
  Counter,
  CounterTombstone,
  Origin,  ///< lifetime.hpp
  Deadline,
  Last = Deadline,
};

class Kinds {
 public:
  constexpr Kinds() = default;
  constexpr Kinds(std::initializer_list<Kind> kinds) {
    for (const Kind kind : kinds) bits_ |= bit(kind);
  }

  [[nodiscard]] constexpr bool has(Kind kind) const { return (bits_ & bit(kind)) != 0; }
  [[nodiscard]] constexpr bool any_of(Kinds other) const { return (bits_ & other.bits_) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  constexpr Kinds& operator|=(Kinds other) {
    bits_ |= other.bits_;
    return *this;
  }
  friend constexpr Kinds operator|(Kinds a, Kinds b) { return a |= b; }
  bool operator==(const Kinds&) const = default;
  void serialize(auto& archive, unsigned /*version*/) { archive& bits_; }

 private:
  static constexpr std::uint32_t bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }

  std::uint32_t bits_ = 0;
};

/// These say only that the cell changed, so that a node which missed the change is sent the cell.
inline constexpr Kinds marker_kinds{Kind::Tombstone, Kind::KeyTombstone};
/// What deleting a key cancels.
inline constexpr Kinds deletable_kinds{Kind::Member, Kind::GrowMember, Kind::Like,   Kind::Unlike,
                                       Kind::Text,   Kind::Counter,    Kind::Origin, Kind::Deadline};

/// `value` is borrowed: whoever fills a cell keeps the bytes alive.
struct Fact {
  Kind kind = Kind::Tombstone;
  std::string_view value;

  void serialize(auto& archive, unsigned /*version*/) { archive& kind& value; }
};

struct Slot {
  Stamp stamp;
  Kind kind = Kind::Tombstone;
  std::string_view value;

  bool operator==(const Slot&) const = default;
  void serialize(auto& archive, unsigned /*version*/) { archive& stamp& kind& value; }
};

/// Slots in stamp order, earliest first.
using Cell = boost::container::small_vector<Slot, 4>;

/// One write to one cell, as it travels.
struct Edit {
  Kinds cancels;
  /// Per other writer, the latest slot that the write saw. It saw every earlier one of its own writer.
  boost::container::small_vector<Stamp, 2> seen;
  /// They take consecutive times.
  boost::container::small_vector<Fact, 3> facts;

  void serialize(auto& archive, unsigned /*version*/) { archive& cancels& seen& facts; }
};

inline Kinds kinds_in(const Cell& cell) {
  Kinds kinds;
  for (const Slot& slot : cell) kinds |= {slot.kind};
  return kinds;
}

/// The latest slot of one of these kinds, or null.
inline const Slot* latest(const Cell& cell, Kinds kinds) {
  for (const Slot* slot = cell.data() + cell.size(); slot != cell.data();) {
    if (kinds.has((--slot)->kind)) return slot;
  }
  return nullptr;
}

template <class Predicate>
void erase_slots(Cell& cell, Predicate unwanted) {
  cell.erase(std::remove_if(cell.begin(), cell.end(), unwanted), cell.end());
}

/// Whether `writer` had seen this stamp when it made the edit.
inline bool saw(const Edit& edit, WriterId writer, Stamp stamp) {
  const auto covers = [&](Stamp seen) { return seen.writer == stamp.writer && seen.time >= stamp.time; };
  return stamp.writer == writer || std::ranges::any_of(edit.seen, covers);
}

/// Removes the slots that `edit`, made by `writer`, cancels.
void cancel(Cell& cell, const Edit& edit, WriterId writer);

/// Applies an edit whose first fact has the stamp `first`. Call it once per edit, after the edit's causes.
void apply(Cell& cell, const Edit& edit, Stamp first);

/// Merges another holder's cell into this one. A slot that one side covers but lacks has been cancelled there.
void join(Cell& mine, const VersionVector& my_vector, const Cell& theirs, const VersionVector& their_vector);

/// Throws Malformed unless the value suits the kind. Check what arrives first, so that a merge never fails halfway.
void validate(Fact fact);

}  // namespace tally
