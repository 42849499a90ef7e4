#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "crdt/stamp.hpp"

namespace tally {

/// Per writer, the time up to which its holder has every fact.
class VersionVector {
 public:
  [[nodiscard]] Time operator[](WriterId writer) const {
    const auto at = std::ranges::lower_bound(entries_, writer, {}, &Stamp::writer);
    return at != entries_.end() && at->writer == writer ? at->time : 0;
  }
  [[nodiscard]] bool covers(Stamp stamp) const { return (*this)[stamp.writer] >= stamp.time; }
  [[nodiscard]] bool covers(const VersionVector& other) const;

  void raise(Stamp stamp);
  void join(const VersionVector& other);
  void erase_if(const std::function<bool(Stamp)>& unwanted) { std::erase_if(entries_, unwanted); }

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  bool operator==(const VersionVector&) const = default;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& entries_;
    if constexpr (Archive::is_loading::value) check_order();
  }

 private:
  void check_order() const;

  std::vector<Stamp> entries_;  // by writer
};

}  // namespace tally
