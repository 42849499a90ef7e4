#pragma once

#include <optional>

#include "replica/scan.hpp"
#include "tools/sim/key_model.hpp"

namespace tally {
class Replica;
}

namespace tally::sim {

/// Which operations a node claims to show. The judge takes this from the node, and works out the rest for itself.
class Sight {
 public:
  explicit Sight(Replica& replica);

  /// A node that is catching up shows more in the cells that it has merged.
  [[nodiscard]] const VersionVector& at(const std::string& key, const Member& member) const;
  /// All that it may be showing anywhere.
  [[nodiscard]] const VersionVector& utmost() const { return merged_until_ ? ahead_ : vector_; }

 private:
  VersionVector vector_;
  VersionVector ahead_;
  std::optional<KeptPlace> merged_until_;
};

/// The last stamp that the node's writer has taken, this turn included.
Stamp last_stamp(Replica& replica);

/// The stamp that a click or a text of this node's writer got, or nothing if the node does not hold one.
std::optional<Stamp> stamp_of(Replica& replica, const std::string& key, const Effect& effect);

/// The tombstones in the node's cells, counter tombstones aside, whatever its status says.
std::uint64_t stored_tombstones(Replica& replica);

}  // namespace tally::sim
