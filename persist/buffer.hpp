#pragma once

#include <boost/container/deque.hpp>
#include <memory>
#include <vector>

#include "persist/index_log.hpp"
#include "persist/row_cache.hpp"

namespace tally {

/// A cell in a buffer, followed by its name and value.
struct BufferedCell {
  enum class State : std::uint8_t { Clean, Changed, Moved };

  std::uint64_t position = 0;
  std::uint64_t serial = 0;
  /// The row's previous changed cell.
  std::uint32_t previous = 0;
  std::uint32_t name_size = 0;
  std::uint32_t value_size = 0;
  std::uint8_t spare_bytes = 0;
  State state = State::Clean;

  [[nodiscard]] char* bytes() { return reinterpret_cast<char*>(this + 1); }
  [[nodiscard]] const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
  [[nodiscard]] Name name() const { return {{bytes(), name_size}, position}; }
  [[nodiscard]] std::string_view value() const { return {bytes() + name_size, value_size}; }
};

/// One generation's changed rows and cells, and the cells that were read from runs meanwhile. Once it is full it stays
/// unchanged, so the worker can write it out while the node still reads it.
class Buffer {
 public:
  /// Never 0.
  using CellRef = std::uint32_t;

  struct ChangedRow {
    std::uint64_t position = 0;
    CachedRow* row = nullptr;
    /// The row's place in the previous generation's buffer, plus one; 0 if it had not changed there.
    std::uint32_t earlier_change = 0;
    Space space = Space::Keys;
  };
  /// Doubling a vector of a whole generation's rows would hold up clients.
  using ChangedRows =
      boost::container::deque<ChangedRow, void, boost::container::deque_options_t<boost::container::block_size<1024>>>;

  Buffer(Generation generation, std::uint64_t salt, std::size_t expected_cells, std::size_t limit)
      : generation_(generation), salt_(salt), index_(expected_cells), index_log_(limit) {}

  [[nodiscard]] Generation generation() const { return generation_; }
  [[nodiscard]] std::size_t cell_count() const { return index_.size(); }
  /// At most this many rows and cells are to be written, and this many of them need a place in the filter.
  [[nodiscard]] std::size_t entries() const { return filtered_entries() + index_log_.entries(); }
  [[nodiscard]] std::size_t filtered_entries() const { return rows_.size() + changed_cells_ + index_log_.entries(); }
  /// The rows themselves belong to the cache.
  [[nodiscard]] std::size_t size_bytes() const {
    return chunk_bytes_ + index_.size_bytes() + rows_.size() * sizeof(ChangedRow) + index_log_.size_bytes();
  }

  [[nodiscard]] const ChangedRows& rows() const { return rows_; }
  void add_row(CachedRow& row, std::uint32_t earlier_change);
  void move_row(CachedRow& row) { rows_[row.change].row = &row; }
  /// Once the rows are on disk the cache may free them.
  void forget_rows() {
    rows_ = ChangedRows();
    index_log_.clear();
  }

  [[nodiscard]] IndexLog& index_log() { return index_log_; }
  [[nodiscard]] const IndexLog& index_log() const { return index_log_; }

  void prefetch(std::uint64_t cell_hash) const { index_.prefetch(index_hash(cell_hash)); }
  void prefetch_cell(std::uint64_t cell_hash) const {
    if (const CellRef ref = index_.find(index_hash(cell_hash), [](CellRef) { return true; })) prefetch_cell_at(ref);
  }
  void prefetch_cell_at(CellRef ref) const {
    prefetch_line(&cell(ref));
    prefetch_line(cell(ref).bytes() + 31);
  }
  [[nodiscard]] CellRef find(const CachedRow& row, Name name, std::uint64_t cell_hash) const {
    return index_.find(index_hash(cell_hash),
                       [&](CellRef ref) { return cell(ref).serial == row.serial && cell(ref).name() == name; });
  }
  [[nodiscard]] BufferedCell& cell(CellRef ref) const {
    return *reinterpret_cast<BufferedCell*>(chunks_[(ref >> offset_bits) - 1].get() + (ref & offset_mask));
  }

  /// The row must have been added. `value` may not point into the cell that it replaces.
  void put(CachedRow& row, Name name, std::uint64_t cell_hash, std::string_view value);
  /// Keeps a cell that was read from a run.
  void remember(const CachedRow& row, Name name, std::uint64_t cell_hash, std::string_view value);

 private:
  using Word = std::uint64_t;
  static constexpr int offset_bits = 15;
  static constexpr CellRef offset_mask = (1U << offset_bits) - 1;

  [[nodiscard]] std::uint32_t index_hash(std::uint64_t cell_hash) const {
    return static_cast<std::uint32_t>(mix(cell_hash, salt_));
  }
  CellRef allocate(const CachedRow& row, Name name, std::string_view value);
  CellRef add_chunk(std::size_t words);

  Generation generation_;
  std::uint64_t salt_;
  ChangedRows rows_;
  HashIndex<CellRef> index_;
  std::vector<std::unique_ptr<Word[]>> chunks_;
  std::size_t chunk_bytes_ = 0;
  CellRef free_ = 0;
  std::size_t free_words_ = 0;
  std::size_t changed_cells_ = 0;
  IndexLog index_log_;
};

}  // namespace tally
