#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "persist/prefetch.hpp"

namespace tally {

/// An open-addressing index from 32 bits of hash to non-zero values. The libraries' tables cannot prefetch a lookup,
/// which is what lets a pipeline's cache misses overlap.
template <class Value>
class HashIndex {
 public:
  explicit HashIndex(std::size_t expected = 0) : slots_(std::bit_ceil(std::max<std::size_t>(16, expected * 3 / 2))) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t size_bytes() const { return slots_.size() * sizeof(Slot); }
  void prefetch(std::uint32_t hash) const { prefetch_line(&slots_[home(hash)]); }

  /// The value under this hash that `matches`, or zero.
  Value find(std::uint32_t hash, const auto& matches) const {
    for (std::size_t at = home(hash);; at = next(at)) {
      const Value value = slots_[at].value;
      if (!value || (slots_[at].hash == hash && matches(value))) return value;
    }
  }

  void insert(std::uint32_t hash, Value value) {
    if (++size_ * 4 > slots_.size() * 3) grow();
    slots_[locate(hash, Value{})] = {hash, value};
  }

  void replace(std::uint32_t hash, Value old_value, Value value) { slots_[locate(hash, old_value)].value = value; }

  void erase(std::uint32_t hash, Value value) {
    std::size_t hole = locate(hash, value);
    for (std::size_t at = next(hole); slots_[at].value; at = next(at)) {
      if (((at - home(slots_[at].hash)) & mask()) >= ((at - hole) & mask())) {
        slots_[hole] = slots_[at];
        hole = at;
      }
    }
    slots_[hole] = {};
    --size_;
  }

  /// What lies in the slot where this hash would go first: a way to sample the values.
  [[nodiscard]] Value sample(std::uint32_t hash) const { return slots_[home(hash)].value; }

  void each(const auto& visit) const {
    for (const Slot& slot : slots_) {
      if (slot.value) visit(Value{slot.value});
    }
  }

 private:
  struct [[gnu::packed]] Slot {
    std::uint32_t hash = 0;
    Value value{};
  };

  [[nodiscard]] std::size_t mask() const { return slots_.size() - 1; }
  [[nodiscard]] std::size_t next(std::size_t at) const { return (at + 1) & mask(); }
  // From the top bits, so that growing walks both tables in order.
  [[nodiscard]] std::size_t home(std::uint32_t hash) const { return (std::uint64_t{hash} * slots_.size()) >> 32; }

  [[nodiscard]] std::size_t locate(std::uint32_t hash, Value value) const {
    std::size_t at = home(hash);
    while (slots_[at].value != value) at = next(at);
    return at;
  }

  void grow() {
    std::vector<Slot> old(slots_.size() * 2);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.value) slots_[locate(slot.hash, Value{})] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace tally
