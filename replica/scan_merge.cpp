#include "replica/scan_merge.hpp"

#include "persist/record.hpp"
#include "replica/scan_spool.hpp"

namespace tally {
namespace {

constexpr std::size_t entries_ahead = 12;

}  // namespace

ScanMerge::ScanMerge(Keyspace& keyspace, Disk& disk, MergeProgress progress)
    : keyspace_(keyspace),
      spool_(disk.open(spool_file)),
      progress_(std::move(progress)),
      theirs_(progress_.header.vector()),
      overlaps_(
          std::ranges::any_of(keyspace.history().vector(), [&](Stamp mine) { return theirs_[mine.writer] != 0; })) {}

Place ScanMerge::keep(const Place& place) {
  return {{place.row.space, keep(place.row.name)}, place.member ? std::optional(keep(*place.member)) : std::nullopt};
}

bool ScanMerge::read_chunk() {
  if (chunk_ && chunk_->last) return false;
  row_.reset();
  if (at_) at_ = keep(*at_);
  if (chunk_) progress_.offset += record_header_bytes + record_.size();
  auto record = read_record(*spool_, 0, progress_.offset);
  if (!record) throw Damage("the spooled scan is damaged");
  record_ = std::move(*record);
  entries_ = InputArchive(chunk_.emplace(record_).entries);
  return true;
}

bool ScanMerge::fill_incoming() {
  while (incoming_.size() < entries_ahead) {
    if (entries_.done()) {
      if (!incoming_.empty() || !read_chunk()) break;
      continue;
    }
    entries_ >> entry_;
    if (entry_.opens) entry_row_ = {entry_.space, Name(entry_.key)};
    const Place place{entry_row_, entry_.member ? std::optional(Name(*entry_.member)) : std::nullopt};
    place.member ? keyspace_.expect(place.row.name.position, place.member->position)
                 : keyspace_.expect(place.row.name.position);
    incoming_.push_back({place, entry_.whole_key, entry_.cell});
  }
  return !incoming_.empty();
}

/// Lists this node's next cells in the part that the scan covers whole.
void ScanMerge::fill_own(std::size_t cells) {
  own_has_more_ = false;
  const auto add = [&](const Place& place) {
    if (!at_ || place > *at_) own_.push_back(place);
    own_has_more_ = own_.size() >= cells;
    return !own_has_more_;
  };
  const auto members_from = [&](const RowName& row) {
    return at_ && at_->row == row && at_->member ? at_->member->position : 0;
  };
  row_.reset();
  if (progress_.header.full) {
    MergedCursor cursor = keyspace_.store().cursor();
    bool found = at_ ? cursor.seek_row(at_->row.space, at_->row.name.position) : cursor.seek_row(Space::Keys, 0);
    for (; found && is_replicated(cursor.row().id.space); found = cursor.next_row()) {
      const RowName row{cursor.row().id.space, keep(cursor.row().id.name)};
      if (!add({row, {}})) return;
      for (bool more = cursor.seek_cell(members_from(row)); more; more = cursor.next_cell()) {
        if (!add({row, cursor.cell().name})) return;
      }
    }
  } else if (at_ && progress_.in_whole_key) {
    const RowName row = keep(*at_).row;
    Store::Row(keyspace_.store(), row.space, row.name).each(members_from(row), [&](Name member, std::string_view) {
      return add({row, member});
    });
  }
}

void ScanMerge::join_cell(const Place& place, const Cell& theirs) {
  if (!row_ || row_->id() != place.row) {
    row_.reset();
    row_.emplace(keyspace_, place.row.space, place.row.name);
  }
  const Cell before = place.member ? row_->member(*place.member) : row_->head();
  Cell after = before;
  join(after, keyspace_.history().vector(), theirs, theirs_);
  if (std::ranges::equal(before, after, {}, &Slot::stamp, &Slot::stamp)) return;
  place.member ? row_->replace_member(*place.member, before, after) : row_->replace_head(after);
}

bool ScanMerge::merge(std::size_t cells, const std::optional<KeptPlace>& until) {
  const std::optional<Place> limit = until ? std::optional(until->place()) : std::nullopt;
  if (progress_.merged_until) at_ = keep(progress_.merged_until->place());
  own_has_more_ = overlaps_;
  bool more = true;
  for (std::size_t done = 0; done < cells; ++done) {
    if (own_.empty() && own_has_more_) fill_own(cells);
    while (fill_incoming() && at_ && incoming_.front().place <= *at_) incoming_.pop_front();
    more = !incoming_.empty() || !own_.empty();
    if (!more) break;
    const bool is_incoming = !incoming_.empty() && (own_.empty() || incoming_.front().place <= own_.front());
    const Place place = is_incoming ? incoming_.front().place : own_.front();
    more = !limit || place <= *limit;
    if (!more) break;
    join_cell(place, is_incoming ? incoming_.front().cell : Cell());
    if (!own_.empty() && own_.front() == place) own_.pop_front();
    at_ = place;
    if (!is_incoming) continue;
    progress_.in_whole_key = incoming_.front().whole_key;
    if (overlaps_ && !progress_.header.full && progress_.in_whole_key && !place.member) own_has_more_ = true;
    incoming_.pop_front();
  }
  row_.reset();
  if (at_) progress_.merged_until = KeptPlace::of(*at_);
  at_.reset();
  own_.clear();
  names_.clear();
  return more;
}

}  // namespace tally
