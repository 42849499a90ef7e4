#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "replica/config.hpp"
#include "replica/member.hpp"

namespace tally {

/// Who belongs to the cluster. A node contradicts any record that misdescribes it, so a forgotten member that comes
/// back joins again.
class Membership {
 public:
  struct Entry {
    Member member;
    std::uint64_t revision = 0;
  };

  Membership(const Config& config, const std::vector<Member>& others, Millis wall_time);

  [[nodiscard]] const Member& self() const { return entries_.at(name_).member; }
  /// By name, with this node and the members that are gone.
  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }
  /// The present members other than this node, by name.
  [[nodiscard]] const std::vector<std::string>& others() const { return others_; }
  [[nodiscard]] bool is_other_member(const std::string& name) const {
    return std::ranges::binary_search(others_, name);
  }
  /// Grows with every change.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  /// Since this node started.
  [[nodiscard]] bool has_had_others() const { return has_had_others_; }
  [[nodiscard]] bool is_former_members(const std::string& peer_address) const;
  /// All but this node, whose name may be another one at the next start.
  [[nodiscard]] std::vector<Member> to_store() const;

  void merge(const Member& member);
  /// Marks a present member, or this node, as gone.
  void retire(const std::string& name);

 private:
  void set(const Member& member);

  std::string name_;
  std::map<std::string, Entry> entries_;
  std::vector<std::string> others_;
  std::uint64_t revision_ = 0;
  bool has_had_others_ = false;
};

}  // namespace tally
