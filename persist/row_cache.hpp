#pragma once

#include <memory>
#include <vector>

#include "persist/cursor.hpp"
#include "persist/filter.hpp"
#include "persist/hash_index.hpp"
#include "persist/packed_cells.hpp"

namespace tally {

/// A row's name and head in memory, followed by their bytes.
struct CachedRow {
  /// A row is packed at its second walk without a write, so rows that are written as often as read are not.
  enum class Packing : std::uint8_t { Unwalked, WalkedOnce, Packed, TooLarge };

  std::uint64_t position = 0;
  /// Ties buffered cells to this row. A new serial voids them all.
  std::uint64_t serial = 0;
  union {
    /// A one-word Bloom filter of its cells, which spares a small row the runs' filters. Full if they are not known.
    std::uint64_t cell_bits = 0;
    /// While it is packed. The cache owns them.
    PackedCells* packed;
  };
  /// When it last changed. While that generation is being written out, only `used` and its packing may change.
  Generation generation = 0;
  Generation born = 0;
  /// In that generation's buffer: its place among the changed rows, and the last of its changed cells.
  std::uint32_t change = 0;
  std::uint32_t last_cell = 0;
  std::uint32_t name_size = 0;
  std::uint32_t head_size = 0;
  std::uint32_t size_bytes = 0;
  Space space = Space::Keys;
  bool used = false;
  Packing packing = Packing::Unwalked;

  [[nodiscard]] char* bytes() { return reinterpret_cast<char*>(this + 1); }
  [[nodiscard]] const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
  [[nodiscard]] RowName id() const { return {space, {{bytes(), name_size}, position}}; }
  [[nodiscard]] std::string_view head() const { return {bytes() + name_size, head_size}; }
  [[nodiscard]] bool is_packed() const { return packing == Packing::Packed; }
  [[nodiscard]] bool may_hold(std::uint64_t cell_hash) const {
    return is_packed() || (three_bits(cell_hash) & ~cell_bits) == 0;
  }
  [[nodiscard]] std::size_t head_room() const { return size_bytes - sizeof(CachedRow) - name_size; }
};

/// Owns the rows in memory: all that have changed since the last checkpoint, and as many others as fit.
class RowCache {
 public:
  /// `salt` keeps anyone from choosing names that crowd one part of the index.
  explicit RowCache(std::uint64_t salt) : salt_(salt) {}
  RowCache(const RowCache&) = delete;
  RowCache& operator=(const RowCache&) = delete;
  ~RowCache() { clear(); }

  [[nodiscard]] std::size_t size_bytes() const { return row_bytes_ + index_.size_bytes(); }

  void prefetch_index(std::uint64_t row_hash) const { index_.prefetch(index_hash(row_hash)); }
  /// Almost always the row with this hash. It reads only the index.
  [[nodiscard]] const CachedRow* guess(std::uint64_t row_hash) const {
    return index_.find(index_hash(row_hash), [](const CachedRow*) { return true; });
  }

  CachedRow* find(const RowName& id) const {
    return index_.find(index_hash(id), [&](const CachedRow* row) { return row->id() == id; });
  }
  CachedRow* insert(const RowName& id, std::string_view head, Generation born);
  /// Puts a copy with another head in the row's place. The original lives until `release`.
  CachedRow* copy(CachedRow* row, std::string_view head);
  void release(CachedRow* row);
  void renew_serial(CachedRow& row) { row.serial = ++serials_; }

  /// Gives the row a copy of the cells that `walk` visits, unless they are too many.
  void pack(CachedRow& row, FunctionRef<void(CellVisitor)> walk);
  /// Call before changing a row's cells. Its copy of them stays readable until `free_outdated`.
  void outdate_cells(CachedRow& row) {
    if (row.is_packed()) outdated_.push_back(unpack(row));
    if (row.packing == CachedRow::Packing::WalkedOnce) row.packing = CachedRow::Packing::Unwalked;
  }
  void free_outdated() { outdated_.clear(); }

  /// Drops rows that have not changed after `durable`, and the packed cells of the others, the rarely used first, until
  /// about `limit` bytes are left. `changed_bytes` is what those other rows take.
  void evict(std::size_t limit, Generation durable, std::size_t changed_bytes);
  void clear();

 private:
  [[nodiscard]] std::uint32_t index_hash(std::uint64_t row_hash) const {
    return static_cast<std::uint32_t>(mix(row_hash, salt_));
  }
  [[nodiscard]] std::uint32_t index_hash(const RowName& id) const {
    return index_hash(row_hash(id.space, id.name.position));
  }
  CachedRow* allocate(const CachedRow& fields, std::string_view name, std::string_view head);
  PackedCells::Owner unpack(CachedRow& row);

  std::uint64_t salt_;
  HashIndex<CachedRow*> index_;
  std::size_t row_bytes_ = 0;
  std::uint64_t serials_ = 0;
  std::uint32_t hand_ = 0;
  std::vector<PackedCells::Owner> outdated_;
  Bytes scratch_;
};

}  // namespace tally
