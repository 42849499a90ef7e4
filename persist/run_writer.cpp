#include "persist/run_writer.hpp"

namespace tally {
namespace {

constexpr std::size_t entry_overhead = 24;

}  // namespace

RunWriter::RunWriter(Table& table, std::unique_ptr<Cursor> source, const RunInfo& plan, std::size_t block_bytes,
                     Purge purge, bool is_oldest)
    : table_(table),
      source_(std::move(source)),
      run_(std::make_shared<Run>(Run{plan, Filter(plan.filter_buckets)})),
      block_bytes_(block_bytes - sizeof(std::uint64_t)),
      purge_(std::move(purge)),
      is_oldest_(is_oldest),
      has_row_(source_->seek_row(Space::Keys, 0)) {}

bool RunWriter::write(std::size_t bytes) {
  const std::uint64_t until_bytes = run_->bytes + bytes;
  // Entries that are dropped write nothing, so reading has a bound of its own.
  const std::uint64_t until_entries = entries_read_ + bytes / 8 + 1;
  for (; has_row_; ++entries_read_) {
    if (run_->bytes >= until_bytes || entries_read_ >= until_entries) return false;
    if (has_cell_) {
      copy_cell();
      has_cell_ = source_->next_cell();
    } else {
      copy_row();
      has_cell_ = source_->seek_cell(0);
    }
    if (!has_cell_) has_row_ = source_->next_row();
  }
  end_block();
  return run_->blocks == 0 || write_filter(until_bytes);
}

void RunWriter::copy_row() {
  const RowEntry& row = source_->row();
  const std::string_view head = purge_ && !row.head.empty() ? purge_(true, row.head, purged_) : row.head;
  row_is_written_ = false;
  if (!head.empty() || !is_oldest_) put_row(head);
}

void RunWriter::copy_cell() {
  const RowEntry& row = source_->row();
  const CellEntry& cell = source_->cell();
  const bool replicated = is_replicated(row.id.space);
  const std::string_view value = purge_ && replicated ? purge_(false, cell.value, purged_) : cell.value;
  if (value.empty() && (is_oldest_ || row.born == run_->generation)) return;
  if (!row_is_written_) put_row("");
  make_room(cell.name.text.size() + value.size());
  if (block_.empty()) put_row(std::nullopt);
  block_.append([&](auto& out) {
    out.varint(cell.name.text.size() * 2);
    out.fixed(cell.name.position);
    out.varint(value.size());
    out.raw(cell.name.text);
    out.raw(value);
  });
  last_cell_position_ = cell.name.position;
  // Indexes are only ever read in ranges.
  if (replicated) add_to_filter(cell_hash(row_hash(row.id.space, row.id.name.position), cell.name.position));
}

void RunWriter::put_row(std::optional<std::string_view> head) {
  const RowEntry& row = source_->row();
  const Name& name = row.id.name;
  if (head) {
    make_room(name.text.size() + head->size());
    add_to_filter(row_hash(row.id.space, name.position));
  }
  const std::string_view head_bytes = head.value_or("");
  block_.append([&](auto& out) {
    out.varint(name.text.size() * 2 + 1);
    out.fixed(name.position);
    out.byte(static_cast<std::uint8_t>(row.id.space));
    out.varint(row.born);
    out.varint(head ? head_bytes.size() + 1 : 0);
    out.raw(name.text);
    out.raw(head_bytes);
  });
  last_row_name_at_ = block_.size() - head_bytes.size() - name.text.size();
  last_space_ = row.id.space;
  last_row_position_ = name.position;
  last_row_name_size_ = name.text.size();
  last_cell_position_ = 0;
  row_is_written_ = true;
}

void RunWriter::make_room(std::size_t bytes) {
  // Every block names its row, so a long name needs longer blocks to stay a small part of them.
  if (block_.size() + bytes + entry_overhead > std::max(block_bytes_, 4 * last_row_name_size_)) end_block();
}

void RunWriter::end_block() {
  if (block_.empty()) return;
  const std::uint64_t tie = tie_breaker(block_.view().substr(last_row_name_at_, last_row_name_size_));
  const BlockKey key(run_->id, last_space_, last_row_position_, tie, last_cell_position_, run_->blocks++);
  put_checked(table_, key.view(), block_.view(), scratch_);
  run_->bytes += block_.size();
  block_.clear();
}

void RunWriter::add_to_filter(std::uint64_t hash) {
  run_->filter.prefetch(hash);
  run_->filter.add(std::exchange(delayed_[run_->filter_entries++ % delayed_.size()], hash));
}

bool RunWriter::write_filter(std::uint64_t until_bytes) {
  for (const std::uint64_t hash : delayed_) run_->filter.add(hash);
  const std::string_view bytes(run_->filter.bytes().data(), run_->filter.size_bytes());
  for (; filter_pieces_ * block_bytes_ < bytes.size(); ++filter_pieces_) {
    if (run_->bytes >= until_bytes) return false;
    const std::string_view piece = bytes.substr(filter_pieces_ * block_bytes_, block_bytes_);
    put_checked(table_, filter_key(run_->id, filter_pieces_), piece, scratch_);
    run_->bytes += piece.size();
  }
  return true;
}

}  // namespace tally
