// A replica's turn: batches in and out, scans, and the sync.
#include "replica/replica.hpp"

#include "persist/compression.hpp"
#include "replica/journal_entry.hpp"
#include "replica/scan_merge.hpp"
#include "replica/scan_source.hpp"

namespace tally {
namespace {

constexpr Millis chores_interval = 250;
constexpr std::size_t kept_unpacked_bytes = 4 * mebibyte;

}  // namespace

VersionVector Replica::own_writes() const {
  VersionVector own;
  own.raise({batch_.latest(), writer()});
  return own;
}

void Replica::set_skew(Millis skew) {
  skew_ = skew;
  read_clock();
}

bool Replica::reserve_on_full_disk(std::size_t bytes) {
  // What is kept only for peers gives way first.
  trim_journal(0);
  // A remnant of the room that the journal claimed earlier says nothing about the disk.
  const std::size_t proof_of_room = disk_full_ ? journal_.growth_step() : 0;
  const bool fits = !store_.is_full() && journal_.reserve(room_for(bytes) + proof_of_room);
  if (std::exchange(disk_full_, !fits) == fits) {
    fits ? host_.log(LogLevel::Info, "the disk has room again, and writes are taken")
         : host_.log(LogLevel::Error, "the disk is full: writes are refused until there is room");
  }
  return fits;
}

void Replica::advance(const BatchHeader& header) {
  history_.advance(header.writer);
  history_.follow(header.causes, header.writer.latest);
  batch_.witness(header.writer.latest.time);
}

void Replica::append(std::string_view batch, const BatchHeader& header) {
  batch_index_.add(header, journal_.end());
  journal_.append(batch);
}

void Replica::seal() {
  if (batch_.empty()) return;
  BatchHeader header;
  sealed_.push_back(std::make_shared<const std::string>(batch_.seal(history_.heads(), config_.name, header)));
  append(*sealed_.back(), header);
  advance(header);
}

void Replica::end_writer() {
  seal();
  if (batch_.latest() == 0 || batch_.has_ended() || !reserve(0)) return;
  batch_.end();
  seal();
}

void Replica::apply(const Batch& batch, std::string_view changes) {
  keyspace_.apply(changes, batch.header.first());
  advance(batch.header);
  unpacked_.reset(kept_unpacked_bytes);
}

Replica::Arrival Replica::receive(const Batch& batch) {
  seal();
  if (vector().covers(batch.header.first())) return Arrival::Known;
  if (batch.header.writer.latest.writer == writer()) throw Malformed("a batch claims to be this node's own");
  if (merge_ || !batch.can_follow(vector()) || !reserve(batch.bytes.size())) return Arrival::Early;
  const std::string_view changes = unpack(batch.packed_changes, unpacked_);
  validate_changes(batch.header, changes);
  append(batch.bytes, batch.header);
  apply(batch, changes);
  return Arrival::Applied;
}

void Replica::store_members(std::vector<Member> others) {
  members_ = std::move(others);
  // The next checkpoint has them too, so a full disk may skip this.
  const std::string entry = journal_entry(JournalTag::Members, members_);
  if (reserve(entry.size())) journal_.append(entry);
}

void Replica::begin_merge(const ScanHeader& header) {
  seal();
  journal_.append(journal_entry(JournalTag::MergeBegin, header));
  start_merge(header);
}

/// The heads rise now, because a write made during the merge may replace facts of the scan.
void Replica::start_merge(const ScanHeader& header) {
  const VersionVector theirs = header.vector();
  history_.join_heads(header.heads, theirs);
  for (const Stamp stamp : theirs) batch_.witness(stamp.time);
  merge_ = std::make_unique<ScanMerge>(keyspace_, disk_, MergeProgress{header, 0, {}, false});
  keyspace_.set_merging_scan(true);
}

/// Journalled, so that a replay puts the slices and this node's own writes in the same order.
void Replica::merge_slice() {
  if (!reserve(0)) return;
  const bool more = merge_->merge(config_.tuning.slice_cells * 4);
  journal_.append(journal_entry(JournalTag::MergeStep, more ? merge_->progress().merged_until : std::nullopt));
  if (!more) end_merge();
}

void Replica::end_merge() {
  const ScanHeader& header = merge_->progress().header;
  for (const WriterState& writer : header.writers) history_.advance(writer);
  keyspace_.tombstones().raise_horizon(header.horizon);
  merge_.reset();
  spool_needed_until_ = journal_.end();
  ++figures_.scans_merged;
  keyspace_.set_merging_scan(false);
  keyspace_.tell_gap();
}

void Replica::sync() {
  if (!journal_.has_pending()) return;
  const std::int64_t start = host_.steady_micros();
  journal_.sync();
  ++figures_.syncs;
  figures_.sync_micros += static_cast<std::uint64_t>(host_.steady_micros() - start);
}

void Replica::commit() {
  seal();
  if (merge_) merge_slice();
  const bool was_idle = !journal_.has_pending();
  sync();
  tend_checkpoints();
  if (store_.is_full() && !disk_full_) reserve_on_full_disk(0);
  if (const Millis steady = host_.steady_time(); was_idle && steady >= next_chores_) {
    next_chores_ = steady + chores_interval;
    journal_.confirm();
    store_.retry();
    if (disk_full_) reserve_on_full_disk(0);
  }
}

}  // namespace tally
