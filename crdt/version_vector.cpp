#include "crdt/version_vector.hpp"

#include "crdt/bytes.hpp"

namespace tally {

bool VersionVector::covers(const VersionVector& other) const {
  return std::ranges::all_of(other.entries_, [&](Stamp stamp) { return covers(stamp); });
}

void VersionVector::raise(Stamp stamp) {
  const auto at = std::ranges::lower_bound(entries_, stamp.writer, {}, &Stamp::writer);
  if (at != entries_.end() && at->writer == stamp.writer) {
    at->time = std::max(at->time, stamp.time);
  } else if (stamp.time != 0) {
    entries_.insert(at, stamp);
  }
}

void VersionVector::join(const VersionVector& other) {
  for (const Stamp stamp : other) raise(stamp);
}

void VersionVector::check_order() const {
  if (std::ranges::adjacent_find(entries_, std::greater_equal{}, &Stamp::writer) != entries_.end()) {
    throw Malformed("a version vector is out of order");
  }
}

}  // namespace tally
