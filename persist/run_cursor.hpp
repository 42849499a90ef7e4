#pragma once

#include <optional>

#include "persist/run.hpp"

namespace tally {

/// Reads one run, checking every block. Throws Damage.
class RunCursor final : public Cursor {
 public:
  /// Whether entries point into the table, and last until the reader's release, or into the cursor, which can then
  /// outlive a release. In that case a row's head lasts until the cursor next moves, and its name until the next row.
  enum class Blocks { Borrowed, Copied };

  RunCursor(Table::Reader& reader, const Run& run, Blocks blocks) : reader_(reader), run_(run), blocks_(blocks) {}

  bool seek_row(Space space, std::uint64_t position) override;
  bool next_row() override;
  bool seek_cell(std::uint64_t position) override;
  bool next_cell() override;

  /// Reads one cell without first finding the row's head.
  std::optional<std::string_view> find_cell(const RowName& row, Name cell);

 private:
  enum class Entry { Row, RowGoingOn, Cell, End };

  /// Decodes the next entry of the block into `next_`.
  void advance_in_block();
  void advance();
  void load(const BlockKey& key);
  void load_next_block();
  /// Moves to the block that would hold this cell, and past the entries of earlier rows.
  void jump(const RowName& row, std::uint64_t position);
  bool take_row();

  Table::Reader& reader_;
  const Run& run_;
  Blocks blocks_;
  std::string block_copy_;
  std::string row_copy_;
  ByteReader block_;
  BlockKey after_block_;
  std::uint32_t block_number_ = 0;
  Entry next_ = Entry::End;
  RowEntry next_row_;
  CellEntry next_cell_;
  bool on_cell_ = false;
};

}  // namespace tally
