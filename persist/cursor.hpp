#pragma once

#include <boost/container/small_vector.hpp>
#include <compare>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "persist/name.hpp"

namespace tally {

/// Counts checkpoints: the buffer that is filling, and the run that it becomes.
using Generation = std::uint32_t;

/// Orders rows whose positions are equal. It is a second hash, so that it fits in a key of the table.
std::uint64_t tie_breaker(std::string_view row_name);

struct RowName {
  Space space = Space::Keys;
  Name name;

  bool operator==(const RowName&) const = default;
  std::strong_ordering operator<=>(const RowName& other) const {
    if (space != other.space) return space <=> other.space;
    if (name.position != other.name.position) return name.position <=> other.name.position;
    if (name.text == other.name.text) return std::strong_ordering::equal;
    return tie_breaker(name.text) <=> tie_breaker(other.name.text);
  }
};

inline std::strong_ordering compare_cells(const Name& a, const Name& b) {
  return a.position != b.position ? a.position <=> b.position : a.text <=> b.text;
}

/// An empty head or value says that an older one is deleted.
struct RowEntry {
  RowName id;
  std::string_view head;
  /// The row's cells in earlier generations are void.
  Generation born = 0;
};

struct CellEntry {
  Name name;
  std::string_view value;
};

/// Walks forward over rows, and over the cells of the current row. Each move returns whether it found something.
class Cursor {
 public:
  virtual ~Cursor() = default;

  /// The first row at or after this place, which may be in a later space.
  virtual bool seek_row(Space space, std::uint64_t position) = 0;
  virtual bool next_row() = 0;
  /// The first cell at or after this position. Call it at most once per row.
  virtual bool seek_cell(std::uint64_t position) = 0;
  virtual bool next_cell() = 0;

  [[nodiscard]] const RowEntry& row() const { return row_; }
  [[nodiscard]] const CellEntry& cell() const { return cell_; }

  /// Moves to this very row.
  bool find_row(const RowName& id);

 protected:
  RowEntry row_;
  CellEntry cell_;
};

/// Shows the newest version of every row and cell in its sources.
class MergedCursor final : public Cursor {
 public:
  /// Add the newest source first. `generation` is the latest that it holds.
  void add(std::unique_ptr<Cursor> source, Generation generation);

  bool seek_row(Space space, std::uint64_t position) override;
  bool next_row() override;
  bool seek_cell(std::uint64_t position) override;
  bool next_cell() override;

 private:
  struct Source {
    std::unique_ptr<Cursor> cursor;
    Generation generation = 0;
    bool has_row = false;
  };

  bool pick_row();
  bool pick_cell();

  std::vector<Source> sources_;
  boost::container::small_vector<Source*, 4> at_row_;
  boost::container::small_vector<Cursor*, 4> with_cells_;
  boost::container::small_vector<Cursor*, 4> at_cell_;
};

}  // namespace tally
