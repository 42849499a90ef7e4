#pragma once

#include <memory>
#include <span>
#include <vector>

#include "persist/cursor.hpp"

namespace tally {

/// One generation's writes to indexes. Nobody looks their cells up one by one, so a write only appends.
class IndexLog {
 public:
  struct Chunk {
    std::unique_ptr<char[]> bytes;
    const char* end = nullptr;
  };

  /// Entries are split by space and row position into buckets that fit the processor's cache.
  explicit IndexLog(std::size_t buffer_limit);

  [[nodiscard]] std::size_t entries() const { return entries_; }
  [[nodiscard]] std::size_t size_bytes() const { return size_bytes_; }
  [[nodiscard]] std::size_t bucket_count() const { return buckets_.size(); }
  [[nodiscard]] std::size_t bucket_of(Space space, std::uint64_t position) const;
  [[nodiscard]] Space space_of(std::size_t bucket) const;
  /// Entries never move, and only the last chunk grows.
  [[nodiscard]] std::span<const Chunk> chunks(std::size_t bucket) const { return buckets_[bucket].chunks; }

  void put(const RowName& row, Name cell, std::string_view value);
  void clear();

 private:
  struct Bucket {
    std::vector<Chunk> chunks;
    std::size_t room = 0;
  };

  void add_chunk(Bucket& bucket, std::size_t least_bytes);

  int bucket_bits_;
  std::vector<Bucket> buckets_;
  std::size_t entries_ = 0;
  std::size_t size_bytes_ = 0;
};

/// An entry of the log.
struct LoggedCell {
  std::uint64_t row_position = 0;
  std::uint64_t position = 0;
  /// The row's name, the cell's name and the value.
  const char* texts = nullptr;
  std::uint32_t texts_size = 0;
  /// Counts up within a bucket.
  std::uint32_t number = 0;

  [[nodiscard]] Name row() const;
  [[nodiscard]] CellEntry cell() const;
};

/// Sorts a log on demand, and keeps what it has sorted.
class IndexOrder {
 public:
  explicit IndexOrder(const IndexLog& log) : log_(log) {}

  /// Sorted stretches, the oldest and longest first, so that a read after a few writes need not move all the rest.
  struct Sorted {
    std::vector<std::vector<LoggedCell>> stretches;
    std::uint32_t cell_count = 0;
    std::size_t chunk = 0;
    std::size_t offset = 0;
  };

  /// Takes in what was logged for this row's bucket since last time. Null if it is empty.
  const Sorted* sort(const RowName& row);
  /// Adds what may hold cells of this row. It lasts until the same row, or one of its bucket, is asked for again.
  void add_to(MergedCursor& cursor, const RowName& row, Generation generation);

 private:
  const IndexLog& log_;
  std::vector<Sorted> buckets_;
};

/// Walks a whole log that no longer grows, or one sorted stretch of it.
class IndexCursor final : public Cursor {
 public:
  explicit IndexCursor(const IndexLog& log) : log_(&log) {}
  IndexCursor(Space space, std::span<const LoggedCell> cells) : cells_(cells) { row_.id.space = space; }

  bool seek_row(Space space, std::uint64_t position) override;
  bool next_row() override;
  bool seek_cell(std::uint64_t position) override;
  bool next_cell() override;

 private:
  [[nodiscard]] bool is_in_row(const LoggedCell& cell) const {
    return cell.row_position == row_.id.name.position && cell.row() == row_.id.name;
  }
  bool take_row();
  bool take_cell();

  const IndexLog* log_ = nullptr;
  std::size_t next_bucket_ = 0;
  std::vector<LoggedCell> bucket_;
  std::span<const LoggedCell> cells_;
};

}  // namespace tally
