// The unit of the journal and of spool files.
//
//   record := fixed64(size) fixed64(checksum of body) fixed32(checksum of those 16 bytes) body
//
// Both checksums are seeded with the record's position, so a record is valid only where it was written.
#pragma once

#include <optional>
#include <string>

#include "crdt/bytes.hpp"
#include "persist/disk.hpp"

namespace tally {

inline constexpr std::size_t record_header_bytes = 20;

/// Clears `out` and leaves room for the header. The caller appends the body.
void begin_record(Bytes& out);
void end_record(Bytes& out, std::uint64_t position);

/// The body of the record at `offset`, in a file whose first byte has the position `base`. Empty if there is no valid
/// one.
std::optional<std::string> read_record(File& file, std::uint64_t base, std::uint64_t offset);

/// The offset of the first valid record after `offset`.
std::optional<std::uint64_t> find_record(File& file, std::uint64_t base, std::uint64_t offset);

}  // namespace tally
