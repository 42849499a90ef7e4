// A run is a sorted, immutable sequence of rows and cells, kept in the table as blocks, with a Bloom filter.
//
//   key        := run(8) space(1) row-position(8) tie-breaker(8) cell-position(8) block-number(4)
//                 big-endian, and naming the block's last entry
//   filter key := run(8) 0xff piece-number(4)
//   value      := fixed64(checksum of the key xor checksum of the rest) bytes
//   block      := (row cell*)+       a row that goes on from the previous block is named again, without its head
//   row        := varint(name size * 2 + 1) fixed64(position) byte(space) varint(born)
//                 varint(0 | head size + 1) name head
//   cell       := varint(name size * 2) fixed64(position) varint(value size) name value
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "crdt/bytes.hpp"
#include "persist/cursor.hpp"
#include "persist/disk.hpp"
#include "persist/filter.hpp"

namespace tally {

struct RunInfo {
  std::uint64_t id = 0;
  Generation generation = 0;
  std::uint32_t blocks = 0;
  std::uint64_t bytes = 0;
  std::uint64_t filter_entries = 0;
  std::uint64_t filter_buckets = 0;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& id& generation& blocks& bytes& filter_entries& filter_buckets;
  }
};

/// Its blocks stay in the table for as long as anyone holds it.
struct Run : RunInfo {
  Filter filter;
};

/// Newest first.
using Runs = std::vector<std::shared_ptr<const Run>>;

/// What every key of a run starts with.
std::string run_prefix(std::uint64_t run);
std::uint64_t run_of(std::string_view key);
std::string filter_key(std::uint64_t run, std::uint32_t piece);

class BlockKey {
 public:
  static constexpr std::size_t size = 37;

  BlockKey() = default;
  BlockKey(std::uint64_t run, Space space, std::uint64_t row, std::uint64_t tie, std::uint64_t cell,
           std::uint32_t block);

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size}; }
  static std::uint32_t block_number(std::string_view key);
  /// The least key above this one.
  static BlockKey after(std::string_view key);

 private:
  std::array<char, size> bytes_{};
};

/// Puts `bytes` under `key` with a checksum.
void put_checked(Table& table, std::string_view key, std::string_view bytes, Bytes& scratch);
/// The bytes of such an entry. Throws Damage.
std::string_view checked(const Table::Entry& entry);

/// Loads the filter. Throws Damage.
std::shared_ptr<const Run> open_run(Table::Reader& reader, const RunInfo& info);

}  // namespace tally
