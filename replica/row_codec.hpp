// Heads and cells as the store holds them.
//
//   cell    := (varint(writer number * 16 + kind) fixed64(time) varint(size) value)*
//   head    := byte(flags) summary cell, or nothing if there is nothing to say
//   summary := varint(size) for each of flags 1, 2, 4, 8, by Type
//              varint(cells) fixed64(digest) with flag 16
//              varint(count) (varint(writer number) fixed64(time))* with flag 32; flag 64 is needs_visit
#pragma once

#include <vector>

#include "persist/run_writer.hpp"
#include "replica/history.hpp"
#include "replica/summary.hpp"

namespace tally {

/// Decoding leaves out the tombstones that the horizon covers: that is what collects them.
class RowCodec {
 public:
  RowCodec(History& history, const VersionVector& horizon) : history_(history), horizon_(horizon) {}

  void decode_cell(std::string_view bytes, Cell& cell) const;
  /// `summary` and `cell` must be empty.
  void decode_head(std::string_view bytes, Summary& summary, Cell& cell) const;

  /// Each result lasts until the next.
  std::string_view encode_cell(const Cell& cell);
  std::string_view encode_head(const Summary& summary, const Cell& cell);

  /// Drops what the horizon now covers from stored bytes. It is safe on another thread.
  [[nodiscard]] Purge purge() const;

 private:
  [[nodiscard]] Stamp read_stamp(std::uint64_t number, ByteReader& in) const;
  void append(const Cell& cell);

  History& history_;
  const VersionVector& horizon_;
  Bytes out_;
};

}  // namespace tally
