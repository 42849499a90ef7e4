#pragma once

#include <array>
#include <functional>

#include "persist/run.hpp"

namespace tally {

/// Rewrites a head or a cell of a replicated space on its way to disk, to leave out what has been collected.
/// The result points into `bytes` or `scratch`. It is called on the worker's thread.
using Purge = std::function<std::string_view(bool is_head, std::string_view bytes, Bytes& scratch)>;

/// Copies a cursor into a new run, a piece at a time.
class RunWriter {
 public:
  /// `plan` gives the id, the generation and the filter's size. With `is_oldest`, deletions have nothing left to hide.
  RunWriter(Table& table, std::unique_ptr<Cursor> source, const RunInfo& plan, std::size_t block_bytes, Purge purge,
            bool is_oldest);

  /// Puts about `bytes` in the table, and returns true when the run is whole. The caller commits.
  bool write(std::size_t bytes);

  [[nodiscard]] const std::shared_ptr<Run>& run() const { return run_; }
  [[nodiscard]] std::uint64_t entries_read() const { return entries_read_; }

 private:
  void copy_row();
  void copy_cell();
  void put_row(std::optional<std::string_view> head);
  void make_room(std::size_t bytes);
  void end_block();
  void add_to_filter(std::uint64_t hash);
  bool write_filter(std::uint64_t until_bytes);

  Table& table_;
  std::unique_ptr<Cursor> source_;
  std::shared_ptr<Run> run_;
  std::size_t block_bytes_;
  Purge purge_;
  bool is_oldest_;
  bool has_row_ = false;
  bool has_cell_ = false;
  bool row_is_written_ = false;
  std::uint64_t entries_read_ = 0;
  Bytes block_;
  Bytes scratch_;
  Bytes purged_;
  // The block's last entry.
  Space last_space_ = Space::Keys;
  std::uint64_t last_row_position_ = 0;
  std::size_t last_row_name_at_ = 0;
  std::size_t last_row_name_size_ = 0;
  std::uint64_t last_cell_position_ = 0;
  /// Hashes wait here while their cache lines load.
  std::array<std::uint64_t, 16> delayed_{};
  std::uint32_t filter_pieces_ = 0;
};

}  // namespace tally
