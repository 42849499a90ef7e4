#pragma once

#include <deque>
#include <memory>

#include "persist/archive.hpp"
#include "replica/key_row.hpp"
#include "replica/keyspace.hpp"
#include "replica/scan.hpp"

namespace tally {

/// How far a scan has been merged. Checkpoints keep it, so that a restart finishes the merge.
struct MergeProgress {
  ScanHeader header;
  /// Of the spool's record that holds the next entry.
  std::uint64_t offset = 0;
  /// Every cell up to here is merged.
  std::optional<KeptPlace> merged_until;
  bool in_whole_key = false;

  void serialize(auto& archive, unsigned /*version*/) { archive& header& offset& merged_until& in_whole_key; }
};

/// Joins a spooled scan into the keyspace, cell by cell in the store's order. Where the scan is whole, this node's
/// cells that it lacks are joined with an empty one.
class ScanMerge {
 public:
  ScanMerge(Keyspace& keyspace, Disk& disk, MergeProgress progress);

  [[nodiscard]] const MergeProgress& progress() const { return progress_; }
  /// Merges up to `cells` cells, none of them past `until`. Returns false once no such cell is left. Throws Damage.
  bool merge(std::size_t cells, const std::optional<KeptPlace>& until = std::nullopt);

 private:
  struct Incoming {
    Place place;
    bool whole_key = false;
    Cell cell;
  };

  /// The next cells of the scan, in order. False at its end.
  bool fill_incoming();
  bool read_chunk();
  /// Writing a row or reading the next chunk moves the bytes of names, so places that outlast those get a copy.
  Name keep(Name name) { return {names_.emplace_back(name.text), name.position}; }
  Place keep(const Place& place);
  void fill_own(std::size_t cells);
  void join_cell(const Place& place, const Cell& theirs);

  Keyspace& keyspace_;
  std::unique_ptr<File> spool_;
  MergeProgress progress_;
  VersionVector theirs_;
  /// Whether this node can hold a fact that the scan covers, and so may have one to drop.
  bool overlaps_;

  std::string record_;
  std::optional<ScanChunk> chunk_;
  InputArchive entries_{{}};
  ScanEntry entry_;
  RowName entry_row_;
  std::deque<Incoming> incoming_;

  // These last for one call of `merge`.
  std::deque<std::string> names_;
  std::optional<Place> at_;
  std::deque<Place> own_;
  bool own_has_more_ = false;
  std::optional<KeyRow> row_;
};

}  // namespace tally
