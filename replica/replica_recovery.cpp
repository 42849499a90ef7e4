// A replica's checkpoints, and its way back from the last one.
//
//   state := journal position, history, keyspace totals and tombstones, members, optional(merge progress)
#include "persist/compression.hpp"
#include "replica/journal_entry.hpp"
#include "replica/replica.hpp"
#include "replica/scan_merge.hpp"
#include "replica/scan_source.hpp"
#include "replica/scan_spool.hpp"

namespace tally {

Replica::Replica(const Config& config, Disk& disk, Host& host)
    : config_(config),
      disk_(disk),
      host_(host),
      store_(disk, {config.cache_bytes, config.tuning.block_bytes, config.tuning.transaction_bytes, host.random()}),
      batch_(host.random()),
      keyspace_(store_, history_, batch_),
      checkpointed_(load_checkpoint()),
      journal_(disk, config.tuning.journal_segment_bytes, checkpointed_) {
  read_clock();
  replay();
  if (is_spool_free()) disk_.remove(spool_file);
}

Replica::~Replica() = default;

Journal::Position Replica::load_checkpoint() {
  Journal::Position position = 0;
  if (store_.stored_state().empty()) return position;
  std::optional<MergeProgress> progress;
  InputArchive(store_.stored_state()) >> position >> history_ >> keyspace_ >> members_ >> progress;
  for (const Stamp stamp : vector()) batch_.witness(stamp.time);
  if (progress) {
    for (const WriterState& writer : progress->header.writers) batch_.witness(writer.latest.time);
    merge_ = std::make_unique<ScanMerge>(keyspace_, disk_, std::move(*progress));
    keyspace_.set_merging_scan(true);
  }
  return position;
}

void Replica::start_checkpoint(Journal::Position position) {
  Bytes state;
  OutputArchive(state) << position << history_ << keyspace_ << members_
                       << (merge_ ? std::optional(merge_->progress()) : std::nullopt);
  if (next_snapshot_ && !merge_) {
    written_snapshot_ = std::exchange(next_snapshot_, nullptr);
    written_snapshot_->header = {history_.writers(), history_.heads(), keyspace_.tombstones().horizon(), false};
  }
  store_.checkpoint(std::string(state.view()), keyspace_.codec().purge());
  checkpointing_ = position;
}

void Replica::end_checkpoint() {
  if (!checkpointing_ || store_.is_checkpointing()) return;
  checkpointed_ = *std::exchange(checkpointing_, std::nullopt);
  ++figures_.checkpoints;
  if (written_snapshot_) std::exchange(written_snapshot_, nullptr)->store = store_.snapshot();
  if (spool_needed_until_ && checkpointed_ > *spool_needed_until_) {
    spool_needed_until_.reset();
    disk_.remove(spool_file);
  }
}

void Replica::tend_checkpoints() {
  store_.maintain();
  if (checkpointing_) {
    end_checkpoint();
    if (checkpointing_) return;
    trim_journal(config_.tuning.journal_kept_bytes);
  }
  const bool long_journal = journal_.end() - checkpointed_ > config_.tuning.checkpoint_journal_bytes;
  if (store_.wants_checkpoint() || store_.wants_cleaning() || long_journal || spool_needed_until_ ||
      (next_snapshot_ && !merge_)) {
    start_checkpoint(journal_.end());
    // If the table is ever damaged, the journal still says whom to ask.
    if (!members_.empty()) store_members(members_);
  }
}

void Replica::checkpoint_now() {
  seal();
  sync();
  store_.await_checkpoint();
  end_checkpoint();
  start_checkpoint(journal_.end());
  store_.await_checkpoint();
  end_checkpoint();
}

void Replica::trim_journal(std::size_t kept_bytes) {
  journal_.trim(std::min(checkpointed_, journal_.end() - std::min<Journal::Position>(kept_bytes, journal_.end())));
  batch_index_.forget_before(journal_.begin());
}

std::shared_ptr<const ScanSnapshot> Replica::request_snapshot() {
  if (!next_snapshot_) next_snapshot_ = std::make_shared<ScanSnapshot>();
  return next_snapshot_;
}

void Replica::replay() {
  const Journal::Position replay_from = checkpointed_;
  for (Journal::Position position = journal_.begin(); position < journal_.end();) {
    position = journal_.read(position, [&](Journal::Position at, std::string_view entry) {
      if (tag_of(entry) == JournalTag::Batch) batch_index_.add(Batch(entry).header, at);
      if (at >= replay_from) replay_entry(entry);
      if (spool_needed_until_) spool_needed_until_ = std::min(*spool_needed_until_, at);
    });
    store_.maintain();
    end_checkpoint();
    if (store_.wants_checkpoint() && !checkpointing_ && position > replay_from) start_checkpoint(position);
  }
  figures_ = {};
}

void Replica::replay_entry(std::string_view entry) {
  const std::string_view body = entry.substr(1);
  switch (tag_of(entry)) {
    case JournalTag::Batch: {
      const Batch batch(entry);
      return apply(batch, unpack(batch.packed_changes, unpacked_));
    }
    case JournalTag::Members:
      members_ = decode<std::vector<Member>>(body);
      return;
    case JournalTag::MergeBegin:
      return start_merge(decode<ScanHeader>(body));
    case JournalTag::MergeStep: {
      if (!merge_) break;
      const auto until = decode<std::optional<KeptPlace>>(body);
      while (merge_->merge(config_.tuning.slice_cells * 4, until)) keyspace_.trim();
      if (!until) end_merge();
      return;
    }
  }
  throw Damage("the journal has an entry that makes no sense");
}

}  // namespace tally
