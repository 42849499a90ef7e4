#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "crdt/version_vector.hpp"

namespace tally {

/// How far one writer's writes have arrived.
struct WriterState {
  Stamp latest;
  std::uint64_t writes = 0;
  /// The member that it ran on.
  std::string name;
  /// It stopped cleanly, so no later write of it exists anywhere.
  bool ended = false;

  void serialize(auto& archive, unsigned /*version*/) { archive& latest& writes& name& ended; }
};

/// Which writes a node holds. Writers are never dropped, so rows can name them by a small local number.
class History {
 public:
  using Number = std::uint32_t;

  [[nodiscard]] const VersionVector& vector() const { return vector_; }
  /// The batches that no other batch here follows. Whoever covers them covers the whole vector.
  [[nodiscard]] const VersionVector& heads() const { return heads_; }
  [[nodiscard]] std::uint64_t total_writes() const { return total_writes_; }
  /// By number.
  [[nodiscard]] const std::vector<WriterState>& writers() const { return writers_; }
  [[nodiscard]] const WriterState* find(WriterId id) const;

  Number number(WriterId id) { return id == recent_id_ && !writers_.empty() ? recent_number_ : look_up(id); }

  /// Grows with every change, so that links can send only the writers that changed since a revision.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  [[nodiscard]] std::uint64_t revision_of(Number number) const { return revisions_[number]; }

  void advance(const WriterState& writer);
  /// Makes a batch a head in place of its causes.
  void follow(const VersionVector& causes, Stamp last);
  /// Takes in the heads of a node whose writes are about to be merged.
  void join_heads(const VersionVector& their_heads, const VersionVector& their_vector);

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& writers_& heads_;
    if constexpr (Archive::is_loading::value) reindex();
  }

 private:
  Number look_up(WriterId id);
  void reindex();

  std::vector<WriterState> writers_;
  VersionVector heads_;
  VersionVector vector_;
  std::unordered_map<WriterId, Number> numbers_;
  std::vector<std::uint64_t> revisions_;
  std::uint64_t revision_ = 0;
  std::uint64_t total_writes_ = 0;
  WriterId recent_id_ = 0;
  Number recent_number_ = 0;
};

}  // namespace tally
