// Wing and Gong's search, which remembers its dead ends as Lowe's does.
#include "tools/sim/linearizability.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace tally::sim {
namespace {

class OrderSearch {
 public:
  /// Sorted by their ends, so the unanswered come last, and are tried only where nothing else fits.
  explicit OrderSearch(const std::vector<Observation>& history) : history_(history) {}

  /// `placed` has a bit for each operation that is in the order so far.
  bool completes(std::uint64_t placed, std::string_view value) {
    const auto first_open = static_cast<std::size_t>(std::countr_one(placed));
    if (first_open == history_.size() || history_[first_open].ended == Observation::unanswered) return true;
    if (!tried_.emplace(placed, value).second) return false;
    for (std::size_t index = first_open; index < history_.size(); ++index) {
      const Observation& next = history_[index];
      const std::uint64_t bit = std::uint64_t{1} << index;
      if ((placed & bit) != 0 || next.began > history_[first_open].ended) continue;
      if ((next.found && *next.found != value) || next.missed == value) continue;
      // Placing a read that fits can spoil no order, so there is no other choice to try.
      if (!next.wrote) return completes(placed | bit, value);
      if (completes(placed | bit, *next.wrote)) return true;
    }
    return false;
  }

 private:
  const std::vector<Observation>& history_;
  std::set<std::pair<std::uint64_t, std::string_view>> tried_;
};

}  // namespace

bool is_linearizable(std::vector<Observation> history) {
  std::ranges::sort(history, {}, &Observation::ended);
  return OrderSearch(history).completes(0, "");
}

}  // namespace tally::sim
