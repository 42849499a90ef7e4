// Damage is never gossiped, and never patched over. The node keeps every batch that it can still read, sets the damaged
// table aside, and gets the rest from its peers as a new node would.
#pragma once

#include <memory>
#include <string>

#include "replica/replica.hpp"

namespace tally {

/// Opens the replica, repairing it if it is damaged. Throws StorageError, with the files untouched, if there is neither
/// a peer nor a whole journal to repair it from.
std::unique_ptr<Replica> open_or_repair(const Config& config, Disk& disk, Host& host);

/// Makes the next start repair the table.
void note_damage(Disk& disk, const Damage& damage);

/// The batches that a repair saved. Each is applied once its causes have arrived.
class Salvage {
 public:
  explicit Salvage(Replica& replica);

  /// Applies a slice of them, and returns whether the next one is ready too.
  bool apply(std::size_t most_bytes);

 private:
  Replica& replica_;
  std::unique_ptr<File> file_;
  std::uint64_t offset_ = 0;
  std::optional<std::string> next_;
};

}  // namespace tally
