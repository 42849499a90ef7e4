#include "persist/row_cache.hpp"

#include <array>
#include <new>
#include <utility>

namespace tally {
namespace {

constexpr std::size_t size_step = 16;
/// Visits the index evenly. Sweeping it in order would crowd the part ahead of the sweep.
constexpr std::uint32_t golden_step = 0x9e3779b9;
constexpr std::size_t samples_at_once = 32;
constexpr int fruitless_rounds_allowed = 8;

}  // namespace

CachedRow* RowCache::allocate(const CachedRow& fields, std::string_view name, std::string_view head) {
  const std::size_t size = (sizeof(CachedRow) + name.size() + head.size() + size_step - 1) / size_step * size_step;
  auto* row = new (operator new(size)) CachedRow(fields);
  row->size_bytes = static_cast<std::uint32_t>(size);
  row->name_size = static_cast<std::uint32_t>(name.copy(row->bytes(), name.size()));
  row->head_size = static_cast<std::uint32_t>(head.copy(row->bytes() + name.size(), head.size()));
  row_bytes_ += size;
  return row;
}

CachedRow* RowCache::insert(const RowName& id, std::string_view head, Generation born) {
  const CachedRow fields{
      .position = id.name.position, .serial = ++serials_, .cell_bits = 0, .born = born, .space = id.space};
  CachedRow* row = allocate(fields, id.name.text, head);
  index_.insert(index_hash(id), row);
  return row;
}

CachedRow* RowCache::copy(CachedRow* row, std::string_view head) {
  CachedRow* copy = allocate(*row, row->id().name.text, head);
  row->packing = CachedRow::Packing::Unwalked;  // any packed cells are now the copy's
  index_.replace(index_hash(row->id()), row, copy);
  return copy;
}

void RowCache::release(CachedRow* row) {
  if (row->is_packed()) unpack(*row);
  row_bytes_ -= row->size_bytes;
  operator delete(row);
}

void RowCache::pack(CachedRow& row, FunctionRef<void(CellVisitor)> walk) {
  PackedCells::Owner cells = PackedCells::of(walk, scratch_);
  row.packing = cells ? CachedRow::Packing::Packed : CachedRow::Packing::TooLarge;
  if (!cells) return;
  row_bytes_ += cells->size_bytes();
  row.packed = cells.release();
}

PackedCells::Owner RowCache::unpack(CachedRow& row) {
  PackedCells::Owner cells(row.packed);
  row_bytes_ -= cells->size_bytes();
  row.packing = CachedRow::Packing::Unwalked;
  row.cell_bits = ~std::uint64_t{0};
  return cells;
}

void RowCache::evict(std::size_t limit, Generation durable, std::size_t changed_bytes) {
  // Finding the last few unchanged rows would take hundreds of samples each.
  limit = std::max(limit, index_.size_bytes() + changed_bytes + changed_bytes / 8);
  for (int fruitless = 0; size_bytes() > limit && fruitless < fruitless_rounds_allowed; ++fruitless) {
    std::array<CachedRow*, samples_at_once> samples{};
    for (CachedRow*& row : samples) {
      row = index_.sample(hand_ += golden_step);
      prefetch_line(row);
      index_.prefetch(hand_ + golden_step * samples_at_once);
    }
    for (CachedRow* row : samples) {
      if (row == nullptr) continue;
      const bool must_stay = row->generation > durable;
      if ((must_stay && !row->is_packed()) || std::exchange(row->used, false)) continue;
      fruitless = 0;
      if (must_stay) {
        unpack(*row);
        continue;
      }
      std::ranges::replace(samples, row, nullptr);
      index_.erase(index_hash(row->id()), row);
      release(row);
    }
  }
}

void RowCache::clear() {
  index_.each([&](CachedRow* row) { release(row); });
  index_ = HashIndex<CachedRow*>();
}

}  // namespace tally
