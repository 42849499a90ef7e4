#include "persist/run_cursor.hpp"

#include <limits>

namespace tally {

void RunCursor::load(const BlockKey& key) {
  const auto entry = reader_.seek(key.view());
  if (!entry || entry->key.size() != BlockKey::size || run_of(entry->key) != run_.id) {
    // The filter always follows the last block, so anything else means that blocks are lost.
    if (!entry || entry->key != filter_key(run_.id, 0)) throw Damage("blocks are missing from the store");
    block_ = ByteReader();
    block_number_ = run_.blocks;
    next_ = Entry::End;
    return;
  }
  const std::string_view bytes = checked(*entry);
  block_ = ByteReader(blocks_ == Blocks::Copied ? std::string_view(block_copy_.assign(bytes)) : bytes);
  block_number_ = BlockKey::block_number(entry->key);
  after_block_ = BlockKey::after(entry->key);
  advance_in_block();
}

void RunCursor::load_next_block() {
  const std::uint32_t expected = block_number_ + 1;
  if (expected >= run_.blocks) {
    next_ = Entry::End;
    return;
  }
  load(BlockKey(after_block_));
  if (block_number_ != expected) throw Damage("a block is missing from the store");
}

void RunCursor::advance_in_block() {
  const std::uint64_t tag = block_.varint();
  const auto position = block_.fixed<std::uint64_t>();
  if (tag % 2 == 0) {
    const std::uint64_t value_size = block_.varint();
    next_cell_.name = {block_.raw(tag / 2), position};
    next_cell_.value = block_.raw(value_size);
    next_ = Entry::Cell;
    return;
  }
  next_row_.id.space = static_cast<Space>(block_.byte());
  next_row_.born = static_cast<Generation>(block_.varint());
  const std::uint64_t head = block_.varint();
  next_row_.id.name = {block_.raw(tag / 2), position};
  next_row_.head = block_.raw(head == 0 ? 0 : head - 1);
  next_ = head == 0 ? Entry::RowGoingOn : Entry::Row;
}

void RunCursor::advance() { block_.done() ? load_next_block() : advance_in_block(); }

void RunCursor::jump(const RowName& row, std::uint64_t position) {
  load(BlockKey(run_.id, row.space, row.name.position, tie_breaker(row.name.text), position, 0));
  while (next_ == Entry::Cell || (next_ != Entry::End && next_row_.id < row)) advance();
}

bool RunCursor::take_row() {
  on_cell_ = false;
  if (next_ == Entry::End) return false;
  row_ = next_row_;
  if (blocks_ == Blocks::Copied) row_.id.name.text = row_copy_.assign(row_.id.name.text);
  return true;
}

bool RunCursor::seek_row(Space space, std::uint64_t position) {
  load(BlockKey(run_.id, space, position, 0, 0, 0));
  const auto before = [&] {
    return std::pair(next_row_.id.space, next_row_.id.name.position) < std::pair(space, position);
  };
  while (next_ != Entry::End && (next_ != Entry::Row || before())) advance();
  return take_row();
}

bool RunCursor::next_row() {
  // `on_cell_` without a cell means that the row's cells have been read, and what follows is already decoded.
  if (!on_cell_ || next_ == Entry::Cell) advance();
  while (next_ == Entry::Cell) advance();
  if (next_ == Entry::RowGoingOn) {
    jump(row_.id, std::numeric_limits<std::uint64_t>::max());
    while (next_ != Entry::End && (next_ != Entry::Row || next_row_.id == row_.id)) advance();
  }
  return take_row();
}

bool RunCursor::seek_cell(std::uint64_t position) {
  if (position != 0) {
    jump(row_.id, position);
    on_cell_ = true;
    if (next_ == Entry::End || next_row_.id != row_.id) return false;
  }
  while (next_cell()) {
    if (cell_.name.position >= position) return true;
  }
  return false;
}

bool RunCursor::next_cell() {
  on_cell_ = true;
  advance();
  if (next_ == Entry::RowGoingOn) advance();
  cell_ = next_cell_;
  return next_ == Entry::Cell;
}

std::optional<std::string_view> RunCursor::find_cell(const RowName& row, Name cell) {
  jump(row, cell.position);
  if (next_ == Entry::End || next_row_.id != row) return std::nullopt;
  while (next_cell() && cell_.name.position <= cell.position) {
    if (cell_.name == cell) return cell_.value;
  }
  return std::nullopt;
}

}  // namespace tally
