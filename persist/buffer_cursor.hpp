#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "persist/buffer.hpp"

namespace tally {

/// Sorts a buffer's rows and cells on demand, and keeps what it has sorted. Writes pay nothing for it.
class BufferOrder {
 public:
  struct Item {
    std::uint64_t position;
    std::uint32_t ref;
  };

  /// Rows are split by space and position into buckets, so that no one request sorts them all.
  BufferOrder(const Buffer& buffer, std::size_t buffer_limit);

  [[nodiscard]] const Buffer& buffer() const { return buffer_; }
  [[nodiscard]] std::size_t bucket_of(Space space, std::uint64_t position) const {
    return (static_cast<std::size_t>(space) << bucket_bits_) + (position >> 1 >> (63 - bucket_bits_));
  }
  [[nodiscard]] std::size_t bucket_count() const { return bucket_of(Space::Receipts, ~0ULL) + 1; }
  [[nodiscard]] IndexOrder& index_order() { return index_order_; }

  /// Each result lasts until the same bucket or row is asked for again.
  std::span<const Item> rows(std::size_t bucket);
  std::span<const Item> cells(const CachedRow& row, std::vector<Item>& scratch);

 private:
  struct Items {
    std::vector<Item> items;
    std::size_t sorted = 0;
    Buffer::CellRef last_cell = 0;
  };

  const Buffer& buffer_;
  IndexOrder index_order_{buffer_.index_log()};
  int bucket_bits_;
  std::vector<Items> buckets_;
  std::size_t rows_in_buckets_ = 0;
  /// By the row's serial.
  std::unordered_map<std::uint64_t, Items> large_rows_;
};

/// Walks a buffer's changed rows and cells. Rows and cells added after it passed their bucket or row are not seen.
class BufferCursor final : public Cursor {
 public:
  explicit BufferCursor(BufferOrder& order) : order_(order) {}
  /// Shows only this one of the changed rows, whatever is sought.
  BufferCursor(BufferOrder& order, std::uint32_t change) : order_(order), only_(BufferOrder::Item{0, change}) {}

  bool seek_row(Space space, std::uint64_t position) override;
  bool next_row() override;
  bool seek_cell(std::uint64_t position) override;
  bool next_cell() override;

 private:
  [[nodiscard]] const CachedRow& row_at(std::size_t ahead) const {
    return *order_.buffer().rows()[rows_[ahead].ref].row;
  }
  bool take_row();
  bool take_cell();

  BufferOrder& order_;
  std::optional<BufferOrder::Item> only_;
  std::size_t bucket_ = 0;
  std::span<const BufferOrder::Item> rows_;
  std::span<const BufferOrder::Item> cells_;
  std::vector<BufferOrder::Item> scratch_;
};

}  // namespace tally
