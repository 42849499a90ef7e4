#pragma once

#include <memory>

#include "persist/disk.hpp"
#include "replica/scan.hpp"

namespace tally {

inline constexpr const char* spool_file = "incoming-scan";

/// Checks a scan's chunks as they arrive and keeps them in a file, one record each, so that none of the scan takes
/// effect before all of it is here.
class ScanSpool {
 public:
  /// `asked` is the vector that the scan was asked for with.
  ScanSpool(Disk& disk, VersionVector asked);

  /// Returns true after the last chunk, when the file is synced. Throws Malformed or DiskFull.
  bool add(std::string_view chunk);
  [[nodiscard]] std::uint64_t size_bytes() const { return size_; }
  /// Once the scan is whole.
  [[nodiscard]] const ScanHeader& header() const { return header_.value(); }

 private:
  void check(const ScanChunk& chunk);

  std::unique_ptr<File> file_;
  VersionVector asked_;
  std::optional<ScanHeader> header_;
  VersionVector theirs_;
  std::uint64_t size_ = 0;
};

}  // namespace tally
