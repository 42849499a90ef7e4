#include "persist/buffer.hpp"

#include <new>
#include <utility>

namespace tally {

void Buffer::add_row(CachedRow& row, std::uint32_t earlier_change) {
  row.generation = generation_;
  row.change = static_cast<std::uint32_t>(rows_.size());
  row.last_cell = 0;
  rows_.push_back({row.position, &row, earlier_change, row.space});
}

Buffer::CellRef Buffer::add_chunk(std::size_t words) {
  chunks_.push_back(std::make_unique_for_overwrite<Word[]>(words));
  chunk_bytes_ += words * sizeof(Word);
  return static_cast<CellRef>(chunks_.size() << offset_bits);
}

Buffer::CellRef Buffer::allocate(const CachedRow& row, Name name, std::string_view value) {
  constexpr std::size_t largest_chunk = offset_mask;
  constexpr std::size_t smallest_chunk = 32;
  const std::size_t bytes = sizeof(BufferedCell) + name.text.size() + value.size();
  const std::size_t words = (bytes + sizeof(Word) - 1) / sizeof(Word);
  CellRef ref = 0;
  if (words > largest_chunk / 4) {
    ref = add_chunk(words);
  } else {
    if (words > free_words_) {
      free_words_ = std::max(words, std::clamp(chunk_bytes_ / sizeof(Word) / 2, smallest_chunk, largest_chunk));
      free_ = add_chunk(free_words_);
    }
    ref = free_;
    free_ += static_cast<CellRef>(words);
    free_words_ -= words;
  }
  auto* fresh = new (&cell(ref)) BufferedCell{.position = name.position, .serial = row.serial};
  fresh->name_size = static_cast<std::uint32_t>(name.text.copy(fresh->bytes(), name.text.size()));
  fresh->value_size = static_cast<std::uint32_t>(value.copy(fresh->bytes() + fresh->name_size, value.size()));
  fresh->spare_bytes = static_cast<std::uint8_t>(words * sizeof(Word) - bytes);
  return ref;
}

void Buffer::remember(const CachedRow& row, Name name, std::uint64_t cell_hash, std::string_view value) {
  index_.insert(index_hash(cell_hash), allocate(row, name, value));
}

void Buffer::put(CachedRow& row, Name name, std::uint64_t cell_hash, std::string_view value) {
  CellRef ref = row.may_hold(cell_hash) ? find(row, name, cell_hash) : 0;
  row.cell_bits |= three_bits(cell_hash);
  if (ref == 0) {
    ref = allocate(row, name, value);
    index_.insert(index_hash(cell_hash), ref);
  } else if (BufferedCell& old = cell(ref); value.size() > old.value_size + old.spare_bytes) {
    old.state = BufferedCell::State::Moved;
    const CellRef larger = allocate(row, name, value);
    index_.replace(index_hash(cell_hash), std::exchange(ref, larger), larger);
  } else {
    old.spare_bytes =
        static_cast<std::uint8_t>(std::min<std::size_t>(old.value_size + old.spare_bytes - value.size(), 255));
    old.value_size = static_cast<std::uint32_t>(value.copy(old.bytes() + old.name_size, value.size()));
  }
  BufferedCell& changed = cell(ref);
  if (changed.state == BufferedCell::State::Changed) return;
  changed.state = BufferedCell::State::Changed;
  changed.previous = std::exchange(row.last_cell, ref);
  ++changed_cells_;
}

}  // namespace tally
