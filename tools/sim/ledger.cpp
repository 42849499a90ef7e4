#include "tools/sim/ledger.hpp"

#include <fmt/core.h>

namespace tally::sim {

std::optional<std::string> Ledger::flaw_in(const VersionVector& vector) const {
  for (const auto [time, writer] : vector) {
    const auto found = operations_.find(writer);
    if (found == operations_.end()) return "writes of a writer that never ran";
    const std::vector<Operation>& operations = found->second;
    const auto next = std::ranges::upper_bound(operations, time, {}, &Operation::last);
    if (next != operations.end() && next->after < time) return fmt::format("only part of [{}]", next->text);
    if (next != operations.begin() && !vector.covers(std::prev(next)->past)) {
      return fmt::format("[{}] without all that its node had seen", std::prev(next)->text);
    }
  }
  return std::nullopt;
}

const Ledger::Operation* Ledger::first_missing(const VersionVector& held, const VersionVector& wanted,
                                               Millis until) const {
  for (const auto [time, writer] : wanted) {
    const std::vector<Operation>& operations = operations_.at(writer);
    const auto next = std::ranges::upper_bound(operations, held[writer], {}, &Operation::last);
    if (next != operations.end() && next->last <= time && next->clock <= until) return &*next;
  }
  return nullptr;
}

}  // namespace tally::sim
