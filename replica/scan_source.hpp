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

/// Cuts a snapshot into the chunks of a scan, for a node whose vector is `asked`.
class ScanSource {
 public:
  ScanSource(std::shared_ptr<const ScanSnapshot> snapshot, History& history, VersionVector asked, const Tuning& tuning);

  [[nodiscard]] bool is_ready() const { return snapshot_->store.has_value(); }
  [[nodiscard]] bool is_done() const { return done_; }
  /// Does a bounded amount of work, so a chunk may hold no entry. The source must be ready, and not done.
  std::string next_chunk();

 private:
  void read_row();
  void read_cell();
  void emit_if_needed(std::optional<std::string_view> member);

  std::shared_ptr<const ScanSnapshot> snapshot_;
  RowCodec codec_;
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
