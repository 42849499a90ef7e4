#pragma once

#include <memory>
#include <new>

#include "crdt/bytes.hpp"
#include "crdt/function_ref.hpp"
#include "persist/name.hpp"

namespace tally {

using CellVisitor = FunctionRef<bool(const Name&, std::string_view)>;

/// A copy of all the cells of a small row, in order and in one allocation. Walking it reads no buffer and no run.
class PackedCells {
 public:
  struct Free {
    void operator()(PackedCells* cells) const { operator delete(cells); }
  };
  using Owner = std::unique_ptr<PackedCells, Free>;

  /// Copies the cells that `walk` visits. Null if they are too many.
  static Owner of(FunctionRef<void(CellVisitor)> walk, Bytes& scratch) {
    scratch.clear();
    std::size_t cells = 0;
    bool fits = true;
    walk([&](const Name& name, std::string_view value) {
      fits = ++cells <= most_cells && scratch.size() + name.text.size() + value.size() <= most_bytes;
      if (!fits) return false;
      scratch.append([&](auto& out) {
        out.fixed(name.position);
        out.text(name.text);
        out.text(value);
      });
      return true;
    });
    if (!fits) return nullptr;
    return Owner(new (operator new(sizeof(PackedCells) + scratch.size())) PackedCells(scratch.view()));
  }

  [[nodiscard]] std::size_t size_bytes() const { return sizeof(PackedCells) + size_; }

  void each(std::uint64_t from, CellVisitor visit) const {
    for (ByteReader in({reinterpret_cast<const char*>(this + 1), size_}); !in.done();) {
      const auto position = in.fixed<std::uint64_t>();
      const Name name(in.text(), position);
      const std::string_view value = in.text();
      if (position >= from && !visit(name, value)) return;
    }
  }

 private:
  /// Past these, finding the row is a small part of a walk, and a walk from the middle would pass too much.
  static constexpr std::size_t most_cells = 128;
  static constexpr std::size_t most_bytes = 4096;

  explicit PackedCells(std::string_view bytes) : size_(bytes.copy(reinterpret_cast<char*>(this + 1), bytes.size())) {}

  std::size_t size_;
};

}  // namespace tally
