#pragma once

#include <map>
#include <optional>
#include <vector>

#include "crdt/version_vector.hpp"

namespace tally {

/// Counts the tombstones above the horizon, by writer and by second, so that collecting them reads none.
class TombstoneLedger {
 public:
  /// Tombstones up to here are collected. A node below it has missed removes that no delta can tell it of.
  [[nodiscard]] const VersionVector& horizon() const { return horizon_; }
  /// Those of a key that was deleted unread count until their time is collected.
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::optional<Time> oldest() const;

  void add(Stamp tombstone);
  void remove(Stamp tombstone);
  void forget_all();

  /// Collects the tombstones that `stable` covers, and returns how many.
  std::uint64_t collect(const VersionVector& stable);
  std::uint64_t raise_horizon(const VersionVector& horizon);

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    std::vector<Group> groups;
    groups.reserve(groups_.size());
    for (const auto& [key, group] : groups_) groups.push_back(group);
    archive& horizon_& groups;
    if constexpr (Archive::is_loading::value) {
      for (const Group& group : groups) add(group);
    }
  }

 private:
  struct Group {
    Stamp latest;
    std::uint64_t count = 0;

    void serialize(auto& archive, unsigned /*version*/) { archive& latest& count; }
  };
  using Key = std::pair<WriterId, Time>;

  static Key key_of(Stamp stamp);
  void add(const Group& group);

  VersionVector horizon_;
  std::map<Key, Group> groups_;
  std::uint64_t count_ = 0;
};

}  // namespace tally
