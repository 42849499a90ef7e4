#include "persist/store.hpp"

#include "persist/merge_policy.hpp"
#include "persist/run_cursor.hpp"

namespace tally {
namespace {

void add_runs(MergedCursor& cursor, Table::Reader& reader, const Runs& runs, RunCursor::Blocks blocks) {
  for (const auto& run : runs) cursor.add(std::make_unique<RunCursor>(reader, *run, blocks), run->generation);
}

}  // namespace

MergedCursor Snapshot::cursor() const {
  MergedCursor cursor;
  add_runs(cursor, *reader_, runs_, RunCursor::Blocks::Copied);
  return cursor;
}

Store::Store(Disk& disk, const StoreOptions& options)
    : options_(options),
      table_(disk.open_table()),
      reader_(table_->reader()),
      cache_(options.salt),
      checkpointer_(*table_, options),
      stored_state_(checkpointer_.stored_state()) {
  adopt_outcome();
  start_buffer(durable_ + 1, 0);
  worker_ = disk.start_worker([this] { return checkpointer_.step(); });
  worker_->wake();
}

Store::~Store() {
  worker_.reset();
  for (CachedRow* row : replaced_) cache_.release(row);
}

void Store::expect(std::uint64_t row_hash, std::uint64_t cell_hash) {
  const auto earlier = [&](std::size_t calls) { return expected_[(expected_count_ - calls) % lookahead]; };
  expected_[++expected_count_ % lookahead] = {row_hash, cell_hash};
  if (row_hash != 0) cache_.prefetch_index(row_hash);
  if (cell_hash != 0) {
    active_->prefetch(cell_hash);
    // New cells of small rows are never looked for there.
    if (previous_ && cells_are_sought_) previous_->prefetch(cell_hash);
  }
  if (const Lookup second = earlier(lookahead / 3); second.row_hash != 0) {
    if (const CachedRow* row = cache_.guess(second.row_hash)) {
      prefetch_line(row);
      prefetch_line(row->bytes() + 8);
      prefetch_line(row->bytes() + 48);
    } else {
      for (const auto& run : runs_) run->filter.prefetch(second.row_hash);
    }
  }
  const Lookup third = earlier(2 * lookahead / 3);
  if (third.row_hash == 0) return;
  const CachedRow* row = cache_.guess(third.row_hash);
  if (third.cell_hash == 0) {
    // The command may walk the row's cells.
    if (row != nullptr && row->is_packed()) {
      for (const int line : {0, 1, 2, 3}) prefetch_line(row->packed, line);
      return;
    }
    if (row == nullptr || row->last_cell == 0 || row->generation != active_->generation()) return;
    prefetch_line(&active_->rows()[row->change]);
    return active_->prefetch_cell_at(row->last_cell);
  }
  if (row != nullptr) cells_are_sought_ = row->may_hold(third.cell_hash);
  if (row != nullptr && !cells_are_sought_) return;
  active_->prefetch_cell(third.cell_hash);
  if (previous_ && cells_are_sought_) previous_->prefetch_cell(third.cell_hash);
  for (const auto& run : runs_) run->filter.prefetch(third.cell_hash);
}

MergedCursor Store::cursor() {
  MergedCursor cursor;
  cursor.add(std::make_unique<BufferCursor>(*active_order_), active_->generation());
  if (previous_order_) cursor.add(std::make_unique<BufferCursor>(*previous_order_), previous_->generation());
  add_runs(cursor, *reader_, runs_, RunCursor::Blocks::Borrowed);
  return cursor;
}

void Store::clear() {
  // Waiting for a running checkpoint could take for ever on a full disk, so the worker keeps the rows that it reads.
  if (previous_order_) {
    for (const Buffer::ChangedRow& changed : previous_->rows()) {
      if (cache_.find(changed.row->id()) != changed.row) continue;
      replaced_.push_back(changed.row);
      cache_.copy(changed.row, {});
    }
  }
  previous_order_.reset();
  add_garbage(total_bytes(runs_));
  floor_ = active_->generation();
  runs_.clear();
  previous_.reset();
  cache_.clear();
  start_buffer(floor_, 0);
  count_settled_bytes();
}

std::size_t Store::buffer_limit() const {
  constexpr std::size_t addressable = std::size_t{2} << 30;
  return std::min(options_.cache_bytes / 5, addressable);
}

/// Changed rows cannot be evicted, so they too must leave room for those of the next generation.
float Store::fill() const {
  return std::max(static_cast<float>(active_->size_bytes()), static_cast<float>(changed_row_bytes_) * 2 / 3) /
         static_cast<float>(buffer_limit());
}

bool Store::wants_cleaning() const {
  return garbage_bytes_ > options_.transaction_bytes && is_mostly_garbage(garbage_bytes_, total_bytes(runs_));
}

void Store::start_buffer(Generation generation, std::size_t expected_cells) {
  active_ = std::make_shared<Buffer>(generation, options_.salt, expected_cells, buffer_limit());
  active_order_ = std::make_unique<BufferOrder>(*active_, buffer_limit());
  changed_row_bytes_ = 0;
}

void Store::checkpoint(std::string state, Purge purge) {
  previous_ = active_;
  previous_order_ = std::move(active_order_);
  previous_row_bytes_ = changed_row_bytes_;
  // Sizing the index for the last generation spares growing it, but a turn that overshot must not fill the next.
  start_buffer(previous_->generation() + 1, std::min(previous_->cell_count(), buffer_limit() / 80));
  count_settled_bytes();
  checkpointer_.submit({previous_, std::move(state), std::move(purge), std::exchange(garbage_bytes_, 0), floor_});
  worker_->wake();
}

void Store::maintain() {
  reader_->release();
  adopt_outcome();
  while (is_checkpointing() && !checkpointer_.is_stuck() && fill() > (1 + checkpointer_.progress()) / 2) {
    worker_->await_step();
    adopt_outcome();
  }
  trim();
}

void Store::retry() {
  if (checkpointer_.is_stuck() || checkpointer_.has_retired_runs()) worker_->wake();
}

void Store::await_checkpoint() {
  reader_->release();
  for (adopt_outcome(); is_checkpointing(); adopt_outcome()) {
    worker_->await_step();
    if (checkpointer_.is_stuck()) throw DiskFull("the disk has no room for a checkpoint");
  }
}

void Store::adopt_outcome() {
  auto outcome = checkpointer_.poll();
  if (!outcome) return;
  runs_ = durable_runs_ = std::move(outcome->runs);
  std::erase_if(runs_, [&](const auto& run) { return run->generation < floor_; });
  const bool checkpoint_ended = outcome->generation != durable_;
  durable_ = outcome->generation;
  if (checkpoint_ended) {
    previous_order_.reset();
    if (previous_) previous_->forget_rows();
    for (CachedRow* row : replaced_) cache_.release(row);
    replaced_.clear();
  }
  count_settled_bytes();
  if (worker_) worker_->wake();
}

void Store::count_settled_bytes() {
  settled_bytes_ = previous_ ? previous_->size_bytes() : 0;
  for (const auto& run : runs_) settled_bytes_ += run->filter.size_bytes();
}

void Store::evict() {
  const std::size_t others = active_->size_bytes() + settled_bytes_;
  const std::size_t limit = options_.cache_bytes - std::min(others, options_.cache_bytes);
  cache_.evict(limit, durable_, changed_row_bytes_ + (is_checkpointing() ? previous_row_bytes_ : 0));
}

}  // namespace tally
