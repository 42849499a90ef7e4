#pragma once

#include "replica/reports.hpp"

namespace tally {

/// Gets rid of what the members' reports show to be needless: tombstones, and keys past their deadlines.
class Collector {
 public:
  Collector(const Config& config, Replica& replica, const Membership& membership, const Reports& reports, Host& host);

  void work();
  [[nodiscard]] bool is_busy() const { return busy_; }

  /// Counter tombstones that will go soon, and those whose counter's writer may never vouch for them.
  [[nodiscard]] std::uint64_t counter_tombstones(bool held) const;

 private:
  void collect_tombstones();
  /// The counter tombstones that this writer is known to have seen, with all that it had written by then here.
  /// Null if that cannot be known.
  [[nodiscard]] const VersionVector* vouched_by(WriterId counter_writer) const;
  void collect_counter_tombstones(WriterId counter_writer, const VersionVector& vouched);
  void delete_expired();

  const Config& config_;
  Replica& replica_;
  const Membership& membership_;
  const Reports& reports_;
  Host& host_;
  Millis next_round_ = 0;
  bool busy_ = false;
};

}  // namespace tally
