#include "persist/buffer_cursor.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace tally {
namespace {

using Item = BufferOrder::Item;

constexpr std::size_t buffer_bytes_per_bucket = 16 * 1024;
constexpr int most_bucket_bits = 12;
constexpr std::size_t large_row_cells = 64;
constexpr std::size_t prefetch_distance = 6;

/// Sorts the items after the first `sorted` and merges them in.
void sort_rest(std::vector<Item>& items, std::size_t sorted, const auto& less_on_tie) {
  if (items.size() == sorted || items.size() == 1) return;
  const auto less = [&](const Item& a, const Item& b) {
    return a.position != b.position ? a.position < b.position : less_on_tie(a.ref, b.ref);
  };
  const auto rest = items.begin() + static_cast<std::ptrdiff_t>(sorted);
  // Ties are rare, and leaving them for a second pass lets the first run without branches.
  boost::sort::pdqsort_branchless(rest, items.end(),
                                  [](const Item& a, const Item& b) { return a.position < b.position; });
  if (!std::is_sorted(rest, items.end(), less)) std::sort(rest, items.end(), less);
  std::inplace_merge(std::upper_bound(items.begin(), rest, *rest, less), rest, items.end(), less);
}

void prefetch_row(const CachedRow& row) {
  prefetch_line(&row);
  prefetch_line(row.bytes() + 40);
}

std::span<const Item> from_position(std::span<const Item> items, std::uint64_t position) {
  if (position == 0) return items;
  return {std::ranges::lower_bound(items, position, {}, &Item::position), items.end()};
}

}  // namespace

BufferOrder::BufferOrder(const Buffer& buffer, std::size_t buffer_limit)
    : buffer_(buffer),
      bucket_bits_(
          std::min(static_cast<int>(std::bit_width(buffer_limit / buffer_bytes_per_bucket)), most_bucket_bits)) {}

std::span<const Item> BufferOrder::rows(std::size_t bucket) {
  const auto& rows = buffer_.rows();
  buckets_.resize(bucket_count());
  for (; rows_in_buckets_ < rows.size(); ++rows_in_buckets_) {
    const Buffer::ChangedRow& row = rows[rows_in_buckets_];
    buckets_[bucket_of(row.space, row.position)].items.push_back(
        {row.position, static_cast<std::uint32_t>(rows_in_buckets_)});
  }
  Items& found = buckets_[bucket];
  sort_rest(found.items, std::exchange(found.sorted, found.items.size()),
            [&](std::uint32_t a, std::uint32_t b) { return rows[a].row->id() < rows[b].row->id(); });
  return found.items;
}

std::span<const Item> BufferOrder::cells(const CachedRow& row, std::vector<Item>& scratch) {
  const auto known = large_rows_.find(row.serial);
  const bool is_known = known != large_rows_.end();
  scratch.clear();
  scratch.reserve(large_row_cells);
  std::vector<Item>& items = is_known ? known->second.items : scratch;
  const std::size_t sorted = items.size();
  const Buffer::CellRef end = is_known ? std::exchange(known->second.last_cell, row.last_cell) : 0;
  for (Buffer::CellRef ref = row.last_cell; ref != end; ref = buffer_.cell(ref).previous) {
    // Cells that one command wrote lie side by side.
    prefetch_line(&buffer_.cell(ref), -4);
    items.push_back({buffer_.cell(ref).position, ref});
  }
  sort_rest(items, sorted, [&](Buffer::CellRef a, Buffer::CellRef b) {
    return buffer_.cell(a).name().text < buffer_.cell(b).name().text;
  });
  if (is_known || items.size() < large_row_cells) return items;
  return (large_rows_[row.serial] = {std::move(scratch), 0, row.last_cell}).items;
}

bool BufferCursor::seek_row(Space space, std::uint64_t position) {
  bucket_ = only_ ? order_.bucket_count() : order_.bucket_of(space, position);
  rows_ = only_ ? std::span<const Item>(&*only_, 1) : from_position(order_.rows(bucket_), position);
  // What `take_row` would have started by now, had it come from earlier rows.
  for (const Item& item : rows_.first(std::min(rows_.size(), 3 * prefetch_distance))) {
    prefetch_line(&order_.buffer().rows()[item.ref]);
  }
  for (std::size_t at = 0; at < std::min(rows_.size(), 2 * prefetch_distance); ++at) prefetch_row(row_at(at));
  return take_row();
}

bool BufferCursor::next_row() {
  rows_ = rows_.subspan(1);
  return take_row();
}

bool BufferCursor::take_row() {
  const Buffer& buffer = order_.buffer();
  while (rows_.empty()) {
    if (++bucket_ >= order_.bucket_count()) return false;
    rows_ = order_.rows(bucket_);
  }
  // Each row takes three dependent loads, so each of them runs a few rows ahead of the next.
  if (rows_.size() > 3 * prefetch_distance) prefetch_line(&buffer.rows()[rows_[3 * prefetch_distance].ref]);
  if (rows_.size() > 2 * prefetch_distance) prefetch_row(row_at(2 * prefetch_distance));
  if (rows_.size() > prefetch_distance && row_at(prefetch_distance).last_cell != 0) {
    buffer.prefetch_cell_at(row_at(prefetch_distance).last_cell);
  }
  const CachedRow& row = row_at(0);
  row_ = {row.id(), row.head(), row.born};
  return true;
}

bool BufferCursor::seek_cell(std::uint64_t position) {
  if (row_at(0).last_cell == 0) return false;
  cells_ = from_position(order_.cells(row_at(0), scratch_), position);
  return take_cell();
}

bool BufferCursor::next_cell() {
  cells_ = cells_.subspan(1);
  return take_cell();
}

bool BufferCursor::take_cell() {
  const Buffer& buffer = order_.buffer();
  for (; !cells_.empty(); cells_ = cells_.subspan(1)) {
    if (cells_.size() > 2 * prefetch_distance) buffer.prefetch_cell_at(cells_[2 * prefetch_distance].ref);
    const BufferedCell& cell = buffer.cell(cells_.front().ref);
    if (cell.state == BufferedCell::State::Moved) continue;
    cell_ = {cell.name(), cell.value()};
    return true;
  }
  return false;
}

}  // namespace tally
