#include "persist/run_cursor.hpp"
#include "persist/store.hpp"

namespace tally {

CachedRow* Store::load(const RowName& id) {
  const std::uint64_t hash = row_hash(id.space, id.name.position);
  for (const auto& run : runs_) {
    if (!run->filter.may_contain(hash)) continue;
    RunCursor cursor(*reader_, *run, RunCursor::Blocks::Borrowed);
    if (!cursor.find_row(id)) continue;
    CachedRow* row = cache_.insert(id, cursor.row().head, cursor.row().born);
    row->cell_bits = ~std::uint64_t{0};
    return row;
  }
  return nullptr;
}

std::string_view Store::Row::get(Name cell) {
  if (cached_ == nullptr) return {};
  const std::uint64_t hash = cell_hash(this->hash(), cell.position);
  if (!cached_->may_hold(hash)) return {};
  for (const Buffer* buffer : {store_.active_.get(), store_.previous_.get()}) {
    if (buffer == nullptr) continue;
    if (const Buffer::CellRef ref = buffer->find(*cached_, cell, hash)) return buffer->cell(ref).value();
  }
  for (const auto& run : store_.runs_) {
    if (run->generation < cached_->born) break;
    if (!run->filter.may_contain(hash)) continue;
    if (const auto value = RunCursor(*store_.reader_, *run, RunCursor::Blocks::Borrowed).find_cell(id_, cell)) {
      if (!store_.wants_checkpoint()) store_.active_->remember(*cached_, cell, hash, *value);
      return *value;
    }
  }
  return {};
}

void Store::Row::each(std::uint64_t from, CellVisitor visit) {
  using enum CachedRow::Packing;
  if (cached_ == nullptr) return;
  if (cached_->packing == Unwalked) {
    cached_->packing = WalkedOnce;
  } else if (cached_->packing == WalkedOnce && store_.cache_bytes() <= store_.options_.cache_bytes) {
    store_.cache_.pack(*cached_, [&](CellVisitor copy) { each_stored(0, copy); });
  }
  cached_->is_packed() ? cached_->packed->each(from, visit) : each_stored(from, visit);
}

void Store::Row::each_stored(std::uint64_t from, CellVisitor visit) {
  MergedCursor cursor;
  if (cached_->generation > store_.durable_) {
    const Buffer& active = *store_.active_;
    std::uint32_t earlier_change = cached_->change + 1;
    if (cached_->generation == active.generation()) {
      cursor.add(std::make_unique<BufferCursor>(*store_.active_order_, cached_->change), active.generation());
      earlier_change = active.rows()[cached_->change].earlier_change;
    }
    if (earlier_change != 0 && store_.previous_order_) {
      cursor.add(std::make_unique<BufferCursor>(*store_.previous_order_, earlier_change - 1), active.generation() - 1);
    }
  }
  store_.each_cell(cursor, id_, cached_->born, from, visit);
}

void Store::IndexRow::each(std::uint64_t from, CellVisitor visit) {
  MergedCursor cursor;
  for (BufferOrder* order : {store_.active_order_.get(), store_.previous_order_.get()}) {
    if (order != nullptr) order->index_order().add_to(cursor, id_, order->buffer().generation());
  }
  store_.each_cell(cursor, id_, 0, from, visit);
}

void Store::each_cell(MergedCursor& cursor, const RowName& id, Generation born, std::uint64_t from, CellVisitor visit) {
  for (const auto& run : runs_) {
    if (run->generation < born) break;
    if (!run->filter.may_contain(row_hash(id.space, id.name.position))) continue;
    cursor.add(std::make_unique<RunCursor>(*reader_, *run, RunCursor::Blocks::Borrowed), run->generation);
  }
  if (!cursor.find_row(id)) return;
  for (bool found = cursor.seek_cell(from); found; found = cursor.next_cell()) {
    if (!cursor.cell().value.empty() && !visit(cursor.cell().name, cursor.cell().value)) return;
  }
}

/// `head` is what a new or copied row starts with.
void Store::Row::join_buffer(std::string_view head) {
  std::uint32_t earlier_change = 0;
  if (cached_ == nullptr) {
    cached_ = store_.cache_.insert(id_, head, store_.active_->generation());
  } else if (cached_->generation > store_.durable_) {
    earlier_change = cached_->change + 1;
    store_.replaced_.push_back(cached_);
    cached_ = store_.cache_.copy(cached_, head);
  }
  store_.active_->add_row(*cached_, earlier_change);
  store_.changed_row_bytes_ += cached_->size_bytes;
}

void Store::Row::set_head(std::string_view head) {
  constexpr std::size_t most_spare_bytes = 64;
  if (const std::size_t old_size = this->head().size(); old_size > head.size() + most_spare_bytes) {
    store_.add_garbage(old_size - head.size());
  }
  make_writable(head);
  if (head.size() <= cached_->head_room() && cached_->head_room() - head.size() <= most_spare_bytes) {
    cached_->head_size = static_cast<std::uint32_t>(head.copy(cached_->bytes() + cached_->name_size, head.size()));
    return;
  }
  CachedRow* old = std::exchange(cached_, store_.cache_.copy(cached_, head));
  store_.active_->move_row(*cached_);
  store_.changed_row_bytes_ += cached_->size_bytes;
  store_.changed_row_bytes_ -= old->size_bytes;
  store_.cache_.release(old);
}

void Store::Row::put(Name cell, std::string_view value) {
  make_writable(head());
  store_.cache_.outdate_cells(*cached_);
  store_.active_->put(*cached_, cell, cell_hash(hash(), cell.position), value);
}

void Store::Row::clear_cells() {
  make_writable(head());
  store_.cache_.outdate_cells(*cached_);
  store_.cache_.renew_serial(*cached_);
  cached_->packing = CachedRow::Packing::Unwalked;
  cached_->last_cell = 0;
  cached_->cell_bits = 0;
  cached_->born = cached_->generation;
}

}  // namespace tally
