#pragma once

#include <array>
#include <forward_list>
#include <string>

#include "crdt/bytes.hpp"
#include "crdt/cell.hpp"

namespace tally {

/// Builds the edit for one write to one cell. The files of each type say what their writes cancel and add.
class Draft {
 public:
  /// `next` is the stamp that the first added fact will get.
  Draft(const Cell& cell, Stamp next) : cell_(cell), next_(next) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  /// The cell before this write.
  [[nodiscard]] const Cell& cell() const { return cell_; }
  [[nodiscard]] Stamp next_stamp() const { return {next_.time + edit_.facts.size(), next_.writer}; }
  [[nodiscard]] bool empty() const { return edit_.facts.empty() && edit_.cancels.empty(); }

  /// Cancels every slot of these kinds that the cell holds.
  void cancel(Kinds kinds) {
    if (!cell_.empty()) cancel_held(kinds);
  }
  /// Cancels this writer's own slot of a kind and leaves those of others.
  void supersede_own(Kind kind) { edit_.cancels |= {kind}; }
  /// `value` must outlive the draft.
  void add(Kind kind, std::string_view value = {}) { edit_.facts.push_back({kind, value}); }
  /// Adds a fact whose value `encode(Bytes&)` writes.
  void add_encoded(Kind kind, const auto& encode) {
    Bytes& scratch = empty_scratch();
    encode(scratch);
    add(kind, keep(scratch.view()));
  }

  /// The finished edit. It always has a fact that carries its stamp: a tombstone, if nothing else will stay.
  const Edit& finish() {
    const auto lasting = [](const Fact& fact) { return fact.kind != Kind::CounterTombstone; };
    if (std::ranges::none_of(edit_.facts, lasting)) add(Kind::Tombstone);
    return edit_;
  }

 private:
  static Bytes& empty_scratch();
  void cancel_held(Kinds kinds);
  std::string_view keep(std::string_view value);

  const Cell& cell_;
  Stamp next_;
  Edit edit_;
  std::array<char, 64> inline_values_;
  std::size_t inline_used_ = 0;
  std::forward_list<std::string> more_values_;
};

}  // namespace tally
