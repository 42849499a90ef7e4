#include "persist/cursor.hpp"

#include <algorithm>

namespace tally {

bool Cursor::find_row(const RowName& id) {
  bool found = seek_row(id.space, id.name.position);
  while (found && row_.id < id) found = next_row();
  return found && row_.id == id;
}

void MergedCursor::add(std::unique_ptr<Cursor> source, Generation generation) {
  sources_.push_back({std::move(source), generation});
}

bool MergedCursor::seek_row(Space space, std::uint64_t position) {
  for (Source& source : sources_) source.has_row = source.cursor->seek_row(space, position);
  return pick_row();
}

bool MergedCursor::next_row() {
  for (Source* source : at_row_) source->has_row = source->cursor->next_row();
  return pick_row();
}

bool MergedCursor::pick_row() {
  at_row_.clear();
  for (Source& source : sources_) {
    if (!source.has_row) continue;
    const RowEntry& row = source.cursor->row();
    const auto order = at_row_.empty() ? std::strong_ordering::less : row.id <=> row_.id;
    if (order > 0) continue;
    if (order < 0) {
      at_row_.clear();
      row_ = row;
    }
    row_.born = std::max(row_.born, row.born);
    at_row_.push_back(&source);
  }
  return !at_row_.empty();
}

bool MergedCursor::seek_cell(std::uint64_t position) {
  with_cells_.clear();
  for (Source* source : at_row_) {
    if (source->generation >= row_.born && source->cursor->seek_cell(position)) {
      with_cells_.push_back(source->cursor.get());
    }
  }
  return pick_cell();
}

bool MergedCursor::next_cell() {
  for (Cursor* cursor : at_cell_) {
    if (!cursor->next_cell()) with_cells_.erase(std::ranges::find(with_cells_, cursor));
  }
  return pick_cell();
}

bool MergedCursor::pick_cell() {
  at_cell_.clear();
  for (Cursor* cursor : with_cells_) {
    const auto order = at_cell_.empty() ? std::strong_ordering::less : compare_cells(cursor->cell().name, cell_.name);
    if (order > 0) continue;
    if (order < 0) {
      at_cell_.clear();
      cell_ = cursor->cell();
    }
    at_cell_.push_back(cursor);
  }
  return !at_cell_.empty();
}

}  // namespace tally
