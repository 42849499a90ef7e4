#include "replica/scan_source.hpp"

#include "persist/archive.hpp"

namespace tally {

ScanSource::ScanSource(std::shared_ptr<const ScanSnapshot> snapshot, History& history,
                       std::optional<VersionVector> asked, const Tuning& tuning)
    : snapshot_(std::move(snapshot)),
      codec_(history, horizon_),
      for_backup_(!asked),
      asked_(std::move(asked).value_or(VersionVector())),
      tuning_(tuning) {}

std::string ScanSource::next_chunk() {
  // Passing over a cell is far cheaper than merging one.
  const std::size_t most_cells = 32 * tuning_.slice_cells;
  std::optional<ScanHeader> header;
  if (!std::exchange(started_, true)) {
    header = snapshot_->header;
    if (for_backup_) header->horizon = header->vector();
    horizon_ = header->horizon;
    header->full = full_ = !asked_.covers(header->horizon);
    cursor_ = snapshot_->store.value().cursor();
    has_row_ = cursor_.seek_row(Space::Keys, 0);
  }
  entries_.reset(tuning_.transfer_bytes);
  entry_.opens = true;
  for (std::size_t cells = 0; cells < most_cells && entries_.size() < tuning_.transfer_bytes / 2; ++cells) {
    done_ = !has_row_ || !is_replicated(cursor_.row().id.space);
    if (done_) break;
    has_cell_ ? read_cell() : read_row();
    if (!has_cell_) has_row_ = cursor_.next_row();
  }
  return ScanChunk::encode(done_, header, entries_.view());
}

void ScanSource::read_row() {
  Summary summary;
  entry_.cell.clear();
  codec_.decode_head(cursor_.row().head, summary, entry_.cell);
  entry_.opens = true;
  entry_.space = cursor_.row().id.space;
  entry_.key = cursor_.row().id.name.text;
  entry_.whole_key = full_ || std::ranges::any_of(entry_.cell, [&](const Slot& slot) {
                       return slot.kind == Kind::KeyTombstone && !asked_.covers(slot.stamp);
                     });
  emit_if_needed(std::nullopt);
  has_cell_ = cursor_.seek_cell(0);
}

void ScanSource::read_cell() {
  codec_.decode_cell(cursor_.cell().value, entry_.cell);
  emit_if_needed(cursor_.cell().name.text);
  has_cell_ = cursor_.next_cell();
}

void ScanSource::emit_if_needed(std::optional<std::string_view> member) {
  bool needed = entry_.whole_key && !entry_.cell.empty();
  for (Slot& slot : entry_.cell) {
    if (asked_.covers(slot.stamp)) {
      slot.value = {};
    } else {
      needed = true;
    }
  }
  if (!needed) return;
  entry_.member = member;
  OutputArchive(entries_) << entry_;
  entry_.opens = false;
}

}  // namespace tally
