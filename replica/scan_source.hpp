#pragma once

#include <memory>

#include "persist/store.hpp"
#include "replica/config.hpp"
#include "replica/row_codec.hpp"
#include "replica/scan.hpp"

namespace tally {

/// One checkpoint's data, with the vector and the horizon of the same moment.
struct ScanSnapshot {
  ScanHeader header;
  /// Empty until the checkpoint is on disk.
  std::optional<Snapshot> store;
};

/// Cuts a snapshot into the chunks of a scan.
class ScanSource {
 public:
  /// For a node whose vector is `asked`, or without one for a backup. A backup counts every tombstone as collected,
  /// so that it holds no name that was erased.
  ScanSource(std::shared_ptr<const ScanSnapshot> snapshot, History& history, std::optional<VersionVector> asked,
             const Tuning& tuning);

  [[nodiscard]] bool is_ready() const { return snapshot_->store.has_value(); }
  [[nodiscard]] bool is_done() const { return done_; }
  /// Does a bounded amount of work, so a chunk may hold no entry. The source must be ready, and not done.
  std::string next_chunk();

 private:
  void read_row();
  void read_cell();
  void emit_if_needed(std::optional<std::string_view> member);

  std::shared_ptr<const ScanSnapshot> snapshot_;
  VersionVector horizon_;
  RowCodec codec_;
  bool for_backup_;
  VersionVector asked_;
  const Tuning& tuning_;
  MergedCursor cursor_;
  bool started_ = false;
  bool full_ = false;
  bool has_row_ = false;
  bool has_cell_ = false;
  bool done_ = false;
  ScanEntry entry_;
  Bytes entries_;
};

}  // namespace tally
