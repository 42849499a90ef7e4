#include "replica/dialler.hpp"

namespace tally {
namespace {

constexpr Millis first_pause = 50;
constexpr Millis longest_pause = 1000;
/// A seed that leads to a node which is linked already is still tried now and then: its name may have more addresses.
constexpr Millis longest_seed_pause = 10'000;
/// Two nodes often hear of each other at once. The later name waits, so that one link is made and not two.
constexpr Millis courtesy_pause = 300;

}  // namespace

Dialler::Dialler(const Config& config, const Membership& membership) : config_(config), membership_(membership) {}

std::vector<std::string> Dialler::due(Millis now, FunctionRef<bool(const std::string&)> needs_link) {
  std::vector<std::string> addresses;
  const auto consider = [&](const std::string& address, Millis first_try) {
    Attempts& attempts = attempts_.try_emplace(address, Attempts{false, first_try, 0}).first->second;
    if (attempts.in_use || now < attempts.next || address.empty() || address == config_.peer_address) return;
    attempts.in_use = true;
    addresses.push_back(address);
  };
  std::vector<std::string> seeds = config_.seeds;
  for (const auto& [name, entry] : membership_.entries()) {
    if (name == config_.name || entry.member.gone) continue;
    std::erase(seeds, entry.member.peer_address);
    if (needs_link(name))
      consider(entry.member.peer_address, started_ && name < config_.name ? now + courtesy_pause : now);
  }
  for (const std::string& seed : seeds) consider(seed, now);
  started_ = true;
  return addresses;
}

void Dialler::ended(const std::string& address, bool reached_a_peer, Millis now) {
  Attempts& attempts = attempts_[address];
  const bool is_members = std::ranges::any_of(
      membership_.entries(), [&](const auto& entry) { return entry.second.member.peer_address == address; });
  const Millis longest = reached_a_peer && !is_members ? longest_seed_pause : longest_pause;
  attempts.pause = std::clamp(attempts.pause * 2, first_pause, longest);
  attempts.next = now + attempts.pause;
  attempts.in_use = false;
}

void Dialler::hurry() {
  for (auto& [address, attempts] : attempts_) attempts = {attempts.in_use, 0, 0};
}

}  // namespace tally
