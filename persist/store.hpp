#pragma once

#include <memory>

#include "crdt/function_ref.hpp"
#include "persist/buffer_cursor.hpp"
#include "persist/checkpointer.hpp"

namespace tally {

/// The store as of one checkpoint, for as long as this lives.
class Snapshot {
 public:
  Snapshot(Table::Reader& reader, Runs runs) : reader_(&reader), runs_(std::move(runs)) {}

  /// It may be kept across turns, and must not outlive the snapshot.
  [[nodiscard]] MergedCursor cursor() const;

 private:
  Table::Reader* reader_;
  Runs runs_;
};

/// Ordered rows, each with a head and ordered cells, all of them plain bytes. Empty bytes mean absent.
///
/// Changes stay in memory until a checkpoint, which reaches the disk whole or not at all. One thread uses the store.
/// Bytes that it returns last until that head or cell is written, or until `trim` or `maintain`.
/// Reads throw Damage.
class Store {
 public:
  /// A row of a replicated space. While one handle writes a row, no other may be open on it. Handles do not outlive
  /// `trim` or `maintain`.
  class Row {
   public:
    Row(Store& store, Space space, Name name) : store_(store), id_{space, name}, cached_(store.find(id_)) {}

    [[nodiscard]] const RowName& id() const { return id_; }
    [[nodiscard]] std::string_view head() const { return cached_ != nullptr ? cached_->head() : std::string_view(); }
    std::string_view get(Name cell);
    /// Visits cells in order, from a position, until `visit` returns false. It must not write this row.
    void each(std::uint64_t from, CellVisitor visit);

    /// The bytes passed to these may not point into what they replace.
    void set_head(std::string_view head);
    void put(Name cell, std::string_view value);
    /// Takes constant time.
    void clear_cells();

   private:
    [[nodiscard]] std::uint64_t hash() const { return row_hash(id_.space, id_.name.position); }
    void make_writable(std::string_view head) {
      if (cached_ == nullptr || cached_->generation != store_.active_->generation()) join_buffer(head);
    }
    void join_buffer(std::string_view head);
    void each_stored(std::uint64_t from, CellVisitor visit);

    Store& store_;
    RowName id_;
    CachedRow* cached_;
  };

  /// A row of an index. Its cells are read only in ranges, so writing one looks nothing up.
  class IndexRow {
   public:
    IndexRow(Store& store, Space space, Name name) : store_(store), id_{space, name} {}

    /// As for Row. `visit` may not read an index either.
    void each(std::uint64_t from, CellVisitor visit);
    void put(Name cell, std::string_view value) { store_.active_->index_log().put(id_, cell, value); }
    /// Does now what the next read would have to do for the writes so far.
    void sort() { store_.active_order_->index_order().sort(id_); }

   private:
    Store& store_;
    RowName id_;
  };

  /// How many calls of `expect` should lie between that for a lookup and the lookup itself.
  static constexpr std::size_t lookahead = 16;

  Store(Disk& disk, const StoreOptions& options);
  ~Store();

  /// What was passed to the last checkpoint before the store was opened.
  [[nodiscard]] const std::string& stored_state() const { return stored_state_; }

  /// Announces a lookup, so that its cache misses overlap with those of others. 0 stands for no cell, or no row: a
  /// lookup takes three dependent loads, and later calls start the second and the third.
  void expect(std::uint64_t row_hash, std::uint64_t cell_hash);

  /// Good for the replicated spaces, deletions included. Nothing may be written, nor another such cursor used, while it
  /// is in use.
  [[nodiscard]] MergedCursor cursor();
  void clear();
  /// Tells of stored bytes that are no longer needed, so that a store which only shrinks is merged too.
  void add_garbage(std::uint64_t bytes) { garbage_bytes_ += bytes; }

  /// Keeps the cache within its bound.
  void trim() {
    cache_.free_outdated();
    if (cache_bytes() > options_.cache_bytes) evict();
  }
  /// Call it every turn. Takes in the worker's results, and rethrows its failure. If the buffer fills faster than the
  /// last one is written, it waits a little, so that writers never have to wait for a whole checkpoint.
  void maintain();
  /// Gives work that was blocked by a full disk or by a snapshot another try.
  void retry();

  [[nodiscard]] bool wants_checkpoint() const { return fill() >= 1; }
  [[nodiscard]] bool wants_cleaning() const;
  [[nodiscard]] bool is_checkpointing() const { return durable_ + 1 != active_->generation(); }
  /// A checkpoint found no room on the disk, and memory is used up as well.
  [[nodiscard]] bool is_full() const { return checkpointer_.is_stuck() && wants_checkpoint(); }
  /// Starts writing the store as it is now, together with `state`. The previous checkpoint must have ended.
  void checkpoint(std::string state, Purge purge);
  /// Waits for the running checkpoint. Throws DiskFull if it cannot end.
  void await_checkpoint();
  /// As of the last checkpoint that ended.
  [[nodiscard]] Snapshot snapshot() const { return {*reader_, durable_runs_}; }

  [[nodiscard]] std::size_t cache_bytes() const { return cache_.size_bytes() + active_->size_bytes() + settled_bytes_; }

 private:
  struct Lookup {
    std::uint64_t row_hash = 0;
    std::uint64_t cell_hash = 0;
  };

  CachedRow* find(const RowName& id) {
    CachedRow* row = cache_.find(id);
    if (row == nullptr) return load(id);
    row->used = true;
    return row;
  }
  CachedRow* load(const RowName& id);
  /// Adds the runs to a cursor on the buffers, and visits one row's cells.
  void each_cell(MergedCursor& cursor, const RowName& id, Generation born, std::uint64_t from, CellVisitor visit);
  [[nodiscard]] std::size_t buffer_limit() const;
  [[nodiscard]] float fill() const;
  void start_buffer(Generation generation, std::size_t expected_cells);
  void adopt_outcome();
  void count_settled_bytes();
  void evict();

  StoreOptions options_;
  std::unique_ptr<Table> table_;
  std::unique_ptr<Table::Reader> reader_;
  RowCache cache_;
  std::shared_ptr<Buffer> active_;
  std::unique_ptr<BufferOrder> active_order_;
  /// Being written while it has an order, and afterwards kept as a cache of cells.
  std::shared_ptr<Buffer> previous_;
  std::unique_ptr<BufferOrder> previous_order_;
  /// Rows of the previous buffer that the cache has replaced, and that the worker may still read.
  std::vector<CachedRow*> replaced_;
  Runs runs_;
  /// The same, with those that `clear` has since dropped.
  Runs durable_runs_;
  Generation durable_ = 0;
  Generation floor_ = 0;
  std::size_t changed_row_bytes_ = 0;
  std::size_t previous_row_bytes_ = 0;
  /// The previous buffer and the filters.
  std::size_t settled_bytes_ = 0;
  std::uint64_t garbage_bytes_ = 0;
  std::array<Lookup, lookahead> expected_;
  std::size_t expected_count_ = 0;
  bool cells_are_sought_ = true;
  Checkpointer checkpointer_;
  std::string stored_state_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace tally
