// A scan brings a node up to date from another's store. It is a sequence of chunks in the store's order:
//
//   chunk := bool(last) optional(header) packed(entry*)
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crdt/bytes.hpp"
#include "crdt/cell.hpp"
#include "persist/cursor.hpp"
#include "replica/history.hpp"

namespace tally {

/// The snapshot that a scan reads.
struct ScanHeader {
  std::vector<WriterState> writers;
  VersionVector heads;
  VersionVector horizon;
  /// It has every cell, so a cell that it lacks is empty. Otherwise it has those that changed.
  bool full = false;

  [[nodiscard]] VersionVector vector() const;
  void serialize(auto& archive, unsigned /*version*/) { archive& writers& heads& horizon& full; }
};

/// One cell. Slots that the receiver's vector covers come without their values.
struct ScanEntry {
  /// Names the key. The entries that follow, within the chunk, are of the same key.
  bool opens = false;
  Space space = Space::Keys;
  std::string_view key;
  /// Every cell of this key is in the scan.
  bool whole_key = false;
  std::optional<std::string_view> member;
  Cell cell;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& opens;
    if (opens) archive& space& key& whole_key;
    archive& member& cell;
  }
};

struct ScanChunk {
  /// Throws Malformed. The entries borrow from `bytes` or from the chunk.
  explicit ScanChunk(std::string_view bytes);
  static std::string encode(bool last, const std::optional<ScanHeader>& header, std::string_view entries);

  bool last = false;
  /// In the first chunk that has anything.
  std::optional<ScanHeader> header;
  std::string_view entries;

 private:
  Bytes unpacked_;
};

/// A cell's place in the store's order: a key's head comes before its members.
struct Place {
  RowName row;
  std::optional<Name> member;

  bool operator==(const Place&) const = default;
  std::strong_ordering operator<=>(const Place& other) const {
    if (const auto order = row <=> other.row; order != 0) return order;
    return member && other.member ? compare_cells(*member, *other.member)
                                  : member.has_value() <=> other.member.has_value();
  }
};

/// A place that owns its names.
struct KeptPlace {
  Space space = Space::Keys;
  std::string key;
  std::optional<std::string> member;

  static KeptPlace of(const Place& place);
  [[nodiscard]] Place place() const;
  void serialize(auto& archive, unsigned /*version*/) { archive& space& key& member; }
};

}  // namespace tally
