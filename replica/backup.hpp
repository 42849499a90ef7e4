#pragma once

#include <memory>
#include <string_view>

#include "persist/disk.hpp"

namespace tally {

/// Builds a data directory from the chunks of TALLY BACKUP. It holds the data and no members, so it opens alone.
class BackupWriter {
 public:
  /// The disk must be empty.
  explicit BackupWriter(Disk& disk);
  ~BackupWriter();

  /// Takes the chunks in order, and returns true after the last, when the copy is whole and durable.
  /// Throws Malformed or StorageError.
  bool add(std::string_view chunk);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tally
