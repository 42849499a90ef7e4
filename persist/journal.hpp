#pragma once

#include <map>
#include <memory>

#include "crdt/bytes.hpp"
#include "crdt/function_ref.hpp"
#include "persist/disk.hpp"

namespace tally {

/// The journal is damaged, which says nothing against the table.
class JournalDamage : public Damage {
 public:
  JournalDamage(const std::string& what, std::uint64_t needed_from) : Damage(what), needed(needed_from) {}

  /// Where the journal was needed from.
  std::uint64_t needed;
};

/// An append-only log in segment files, each named for the position of its first byte.
///
/// The entries of one `sync` form one record (see record.hpp), whose body is `(varint(size) entry)*`. A power loss can
/// therefore tear only the last record, and a bad record with a good one after it is damage.
class Journal {
 public:
  using Position = std::uint64_t;
  /// Gets each entry, with the position of its record.
  using Visitor = FunctionRef<void(Position, std::string_view entry)>;

  /// Finds the end and cuts off a torn record. Throws JournalDamage unless all from `needed` on is intact; damaged
  /// segments before it are dropped.
  Journal(Disk& disk, std::size_t segment_bytes, Position needed);

  [[nodiscard]] Position begin() const { return std::max(segments_.begin()->first, intact_from_); }
  /// Where the next record will be.
  [[nodiscard]] Position end() const { return end_; }
  /// Visits one synced record, and returns the position of the next. Throws JournalDamage.
  Position read(Position position, Visitor visit);

  /// Makes sure that this many more bytes will fit on the disk. False if it is full.
  [[nodiscard]] bool reserve(std::size_t bytes) {
    return end_ + pending_.size() + bytes <= allocated_ || extend(bytes);
  }
  /// Room is claimed this many bytes at a time.
  [[nodiscard]] std::size_t growth_step() const { return std::min(segment_bytes_ / 4, largest_step); }
  void append(std::string_view entry);
  [[nodiscard]] bool has_pending() const;
  /// Makes what was appended durable. After an exception, drop the journal: a failed sync cannot be tried again.
  void sync();
  /// Follows the last record with an empty one, so that damage to it cannot pass for a torn write.
  void confirm();

  /// Removes the segments that lie wholly before a position.
  void trim(Position before);

  /// Visits every entry that is still readable, whatever is damaged around it.
  static void salvage(Disk& disk, FunctionRef<void(std::string_view entry)> visit);
  /// Replaces the journal with an empty one that begins at this position.
  static void restart(Disk& disk, Position position);

 private:
  static constexpr std::size_t largest_step = std::size_t{1} << 20;

  [[nodiscard]] Position last_base() const { return segments_.rbegin()->first; }
  [[nodiscard]] File& last_file() const { return *segments_.rbegin()->second; }
  void start_segment();
  bool extend(std::size_t bytes);
  void write_pending();

  Disk& disk_;
  std::size_t segment_bytes_;
  std::map<Position, std::unique_ptr<File>> segments_;
  Position intact_from_ = 0;
  Position end_ = 0;
  Position allocated_ = 0;
  Bytes pending_;
  std::size_t last_record_bytes_ = 0;
  bool confirmed_ = true;
};

}  // namespace tally
