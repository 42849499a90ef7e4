#include "replica/membership.hpp"

namespace tally {

Membership::Membership(const Config& config, const std::vector<Member>& others, Millis wall_time) : name_(config.name) {
  const auto version = static_cast<std::uint64_t>(std::max<Millis>(wall_time, 1));
  set({name_, version, false, config.client_address, config.peer_address, config.http_address});
  for (const Member& member : others) merge(member);
}

std::vector<Member> Membership::to_store() const {
  std::vector<Member> members;
  for (const auto& [name, entry] : entries_) {
    if (name != name_) members.push_back(entry.member);
  }
  return members;
}

bool Membership::is_former_members(const std::string& peer_address) const {
  return std::ranges::any_of(entries_, [&](const auto& entry) {
    return entry.second.member.gone && entry.second.member.peer_address == peer_address;
  });
}

void Membership::merge(const Member& member) {
  const auto known = entries_.find(member.name);
  if (known != entries_.end() && member <= known->second.member) return;
  if (member.name != name_) return set(member);
  Member truth = self();
  truth.version = member.version;
  if (truth != member) ++truth.version;
  set(truth);
}

void Membership::retire(const std::string& name) {
  Member member = entries_.at(name).member;
  member.gone = true;
  ++member.version;
  set(member);
}

void Membership::set(const Member& member) {
  entries_[member.name] = {member, ++revision_};
  if (member.name == name_ || member.gone != is_other_member(member.name)) return;
  const auto at = std::ranges::lower_bound(others_, member.name);
  member.gone ? others_.erase(at) : others_.insert(at, member.name);
  has_had_others_ = true;
}

}  // namespace tally
