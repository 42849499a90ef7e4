#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crdt/version_vector.hpp"

namespace tally::sim {

/// Every operation with its causal past, to check what nodes claim to hold.
class Ledger {
 public:
  struct Operation {
    /// It took the times after `after` and up to `last`.
    Time after = 0;
    Time last = 0;
    VersionVector past;
    /// The latest that its machine's wall clock had ever shown.
    Millis clock = 0;
    std::string text;
  };

  /// False if the id has been used before.
  bool add_writer(WriterId writer) { return operations_.try_emplace(writer).second; }
  void add(WriterId writer, Operation operation) { operations_.at(writer).push_back(std::move(operation)); }

  /// What is wrong with holding exactly this: an unknown writer, part of an operation, or one without its past.
  [[nodiscard]] std::optional<std::string> flaw_in(const VersionVector& vector) const;
  /// An operation that `wanted` covers and `held` does not, made before its clock passed `until`.
  [[nodiscard]] const Operation* first_missing(const VersionVector& held, const VersionVector& wanted,
                                               Millis until) const;

 private:
  std::map<WriterId, std::vector<Operation>> operations_;
};

}  // namespace tally::sim
