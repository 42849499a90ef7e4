//   entry := fixed64(row position) fixed64(cell position) text(row name) text(cell name) text(value)
#include "persist/index_log.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>

#include "crdt/bytes.hpp"
#include "persist/prefetch.hpp"

namespace tally {
namespace {

constexpr std::size_t first_index = static_cast<std::size_t>(Space::Agenda);
constexpr std::size_t index_spaces = static_cast<std::size_t>(Space::Last) + 1 - first_index;
constexpr std::size_t log_bytes_per_bucket = 256 * 1024;
constexpr std::size_t smallest_log_chunk = 128;
constexpr std::size_t most_chunk_doublings = 6;
/// Merging more at once would hold up clients.
constexpr std::size_t most_merged_cells = 16 * 1024;

__uint128_t positions_of(const LoggedCell& cell) { return __uint128_t{cell.row_position} << 64 | cell.position; }

/// The stored order, with the latest write to a cell first.
bool comes_before(const LoggedCell& a, const LoggedCell& b) {
  if (a.row_position != b.row_position) return a.row_position < b.row_position;
  if (const auto order = RowName{{}, a.row()} <=> RowName{{}, b.row()}; order != 0) return order < 0;
  if (a.position != b.position) return a.position < b.position;
  const auto order = a.cell().name.text <=> b.cell().name.text;
  return order != 0 ? order < 0 : a.number > b.number;
}

/// Appends a chunk's entries from `offset` on, and returns the offset of its end. `count` numbers them.
std::size_t read_chunk(const IndexLog::Chunk& chunk, std::size_t offset, std::uint32_t& count,
                       std::vector<LoggedCell>& cells) {
  const std::string_view bytes(chunk.bytes.get(), chunk.end);
  for (ByteReader in(bytes.substr(offset)); !in.done();) {
    LoggedCell cell{in.fixed<std::uint64_t>(), in.fixed<std::uint64_t>(), in.rest().data()};
    for (int texts = 3; texts > 0; --texts) in.text();
    cell.texts_size = static_cast<std::uint32_t>(in.rest().data() - cell.texts);
    cell.number = count++;
    cells.push_back(cell);
  }
  return bytes.size();
}

void sort_logged(std::span<LoggedCell> cells) {
  // Names almost never share a position, so the first pass need not read them.
  boost::sort::pdqsort_branchless(cells.begin(), cells.end(), [](const LoggedCell& a, const LoggedCell& b) {
    return positions_of(a) != positions_of(b) ? positions_of(a) < positions_of(b) : a.number > b.number;
  });
  for (auto first = cells.begin(); first != cells.end();) {
    const auto last = std::find_if(first, cells.end(),
                                   [&](const LoggedCell& cell) { return cell.row_position != first->row_position; });
    if (!std::is_sorted(first, last, comes_before)) std::sort(first, last, comes_before);
    first = last;
  }
}

}  // namespace

IndexLog::IndexLog(std::size_t buffer_limit)
    : bucket_bits_(static_cast<int>(std::bit_width(buffer_limit / log_bytes_per_bucket))),
      buckets_(index_spaces << bucket_bits_) {}

std::size_t IndexLog::bucket_of(Space space, std::uint64_t position) const {
  if (is_replicated(space)) return 0;
  return ((static_cast<std::size_t>(space) - first_index) << bucket_bits_) + (position >> 1 >> (63 - bucket_bits_));
}

Space IndexLog::space_of(std::size_t bucket) const {
  return static_cast<Space>(first_index + (bucket >> bucket_bits_));
}

void IndexLog::add_chunk(Bucket& bucket, std::size_t least_bytes) {
  bucket.room = std::max(least_bytes, smallest_log_chunk << std::min(bucket.chunks.size(), most_chunk_doublings));
  auto bytes = std::make_unique_for_overwrite<char[]>(bucket.room);
  const char* const start = bytes.get();
  bucket.chunks.push_back({std::move(bytes), start});
  size_bytes_ += bucket.room;
}

void IndexLog::put(const RowName& row, Name cell, std::string_view value) {
  const auto encode = [&](auto& out) {
    out.fixed(row.name.position);
    out.fixed(cell.position);
    out.text(row.name.text);
    out.text(cell.text);
    out.text(value);
  };
  Bucket& bucket = buckets_[bucket_of(row.space, row.name.position)];
  if (const std::size_t most = most_bytes(encode); most > bucket.room) add_chunk(bucket, most);
  Chunk& chunk = bucket.chunks.back();
  ByteWriter out(chunk.bytes.get() + (chunk.end - chunk.bytes.get()));
  encode(out);
  bucket.room -= static_cast<std::size_t>(out.at() - chunk.end);
  chunk.end = out.at();
  prefetch_line(chunk.end + std::min<std::size_t>(bucket.room, 64));
  ++entries_;
}

void IndexLog::clear() {
  for (Bucket& bucket : buckets_) bucket = {};
  entries_ = size_bytes_ = 0;
}

Name LoggedCell::row() const { return {ByteReader({texts, texts_size}).text(), row_position}; }

CellEntry LoggedCell::cell() const {
  ByteReader in({texts, texts_size});
  in.text();
  return {{in.text(), position}, in.text()};
}

const IndexOrder::Sorted* IndexOrder::sort(const RowName& row) {
  const std::size_t bucket = log_.bucket_of(row.space, row.name.position);
  const auto chunks = log_.chunks(bucket);
  if (chunks.empty()) return nullptr;
  buckets_.resize(log_.bucket_count());
  auto& [stretches, count, chunk, offset] = buckets_[bucket];
  std::vector<LoggedCell> newer;
  for (; chunk + 1 < chunks.size(); ++chunk) read_chunk(chunks[chunk], std::exchange(offset, 0), count, newer);
  offset = read_chunk(chunks[chunk], offset, count, newer);
  sort_logged(newer);
  for (; !stretches.empty(); stretches.pop_back()) {
    const std::vector<LoggedCell>& older = stretches.back();
    if (older.size() > 2 * newer.size() || older.size() + newer.size() > most_merged_cells) break;
    std::vector<LoggedCell> both(older.size() + newer.size());
    std::ranges::merge(older, newer, both.begin(), comes_before);
    newer = std::move(both);
  }
  if (!newer.empty()) stretches.push_back(std::move(newer));
  return &buckets_[bucket];
}

void IndexOrder::add_to(MergedCursor& cursor, const RowName& row, Generation generation) {
  const Sorted* sorted = sort(row);
  if (sorted == nullptr) return;
  for (auto stretch = sorted->stretches.rbegin(); stretch != sorted->stretches.rend(); ++stretch) {
    cursor.add(std::make_unique<IndexCursor>(row.space, *stretch), generation);
  }
}

bool IndexCursor::seek_row(Space space, std::uint64_t position) {
  if (log_ != nullptr) {
    next_bucket_ = log_->bucket_of(space, position);
    cells_ = {};
    if (!take_row()) return false;
  }
  if (row_.id.space == space) {
    cells_ = {std::ranges::lower_bound(cells_, position, {}, &LoggedCell::row_position), cells_.end()};
  }
  return take_row();
}

bool IndexCursor::next_row() {
  while (!cells_.empty() && is_in_row(cells_.front())) cells_ = cells_.subspan(1);
  return take_row();
}

bool IndexCursor::take_row() {
  for (; cells_.empty(); ++next_bucket_) {
    if (log_ == nullptr || next_bucket_ == log_->bucket_count()) return false;
    bucket_.clear();
    std::uint32_t count = 0;
    for (const IndexLog::Chunk& chunk : log_->chunks(next_bucket_)) read_chunk(chunk, 0, count, bucket_);
    sort_logged(bucket_);
    cells_ = bucket_;
    row_.id.space = log_->space_of(next_bucket_);
  }
  row_.id.name = cells_.front().row();
  return true;
}

bool IndexCursor::seek_cell(std::uint64_t position) {
  const auto is_earlier = [&](const LoggedCell& cell) { return cell.position < position && is_in_row(cell); };
  if (position != 0) cells_ = {std::ranges::partition_point(cells_, is_earlier), cells_.end()};
  return take_cell();
}

bool IndexCursor::next_cell() {
  const auto is_overwritten = [&](const LoggedCell& cell) {
    return cell.position == cell_.name.position && is_in_row(cell) && cell.cell().name == cell_.name;
  };
  cells_ = {std::find_if_not(cells_.begin() + 1, cells_.end(), is_overwritten), cells_.end()};
  return take_cell();
}

bool IndexCursor::take_cell() {
  constexpr std::size_t ahead = 8;
  if (cells_.empty() || !is_in_row(cells_.front())) return false;
  if (cells_.size() > ahead) prefetch_line(cells_[ahead].texts);
  cell_ = cells_.front().cell();
  return true;
}

}  // namespace tally
