#include "replica/leaderboard.hpp"

#include <algorithm>

#include "replica/key.hpp"
#include "replica/keyspace.hpp"

namespace tally {
namespace {

/// What the board shrinks to after a long answer.
constexpr std::size_t largest_kept_capacity = 4096;

using Contender = const std::pair<const std::string, std::uint64_t>*;

bool ranks_higher(Contender a, Contender b) {
  return a->second != b->second ? a->second > b->second : a->first < b->first;
}

std::vector<Contender> contenders_in(const auto& likes) {
  std::vector<Contender> contenders;
  contenders.reserve(likes.size());
  for (const auto& entry : likes) contenders.push_back(&entry);
  return contenders;
}

std::uint64_t stored_likes(const Summary& summary) { return summary.sizes[static_cast<std::size_t>(Type::Likes)]; }

}  // namespace

Leaderboard::Leaderboard(Keyspace& keyspace) : keyspace_(keyspace) {
  if (keyspace.totals().keys != 0) unread_from_ = 0;
  keyspace.on_likes([this](Name key, std::uint64_t before, std::uint64_t after) {
    if (std::max(before, after) >= floor_.likes) record(key.text, after);
  });
}

void Leaderboard::record(std::string_view key, std::uint64_t likes) {
  const bool belongs = likes != floor_.likes ? likes > floor_.likes : key < floor_.key;
  const auto entry = likes_.find(key);
  if (entry == likes_.end()) {
    if (belongs) likes_.emplace(key, likes);
    if (likes_.size() >= 2 * capacity_) raise_floor();
  } else if (belongs) {
    entry->second = likes;
  } else {
    likes_.erase(entry);
  }
}

void Leaderboard::raise_floor() {
  if (likes_.size() <= capacity_) return;
  std::vector<Contender> contenders = contenders_in(likes_);
  const auto first_dropped = contenders.begin() + static_cast<std::ptrdiff_t>(capacity_);
  std::ranges::nth_element(contenders, first_dropped, ranks_higher);
  floor_ = {(*first_dropped)->second, (*first_dropped)->first};
  std::for_each(first_dropped, contenders.end(), [&](Contender loser) { likes_.erase(likes_.find(loser->first)); });
}

void Leaderboard::restart(std::size_t capacity) {
  likes_.clear();
  floor_ = {};
  capacity_ = std::max(capacity, usual_capacity);
  unread_from_ = 0;
}

void Leaderboard::read_heads(std::size_t slice) {
  const std::uint64_t from = std::exchange(unread_from_, std::nullopt).value_or(0);
  std::size_t read = 0;
  keyspace_.each_row(from, [&](Name key, const Summary& summary, const Cell& /*head*/) {
    if (stored_likes(summary) >= std::max<std::uint64_t>(floor_.likes, 1)) record(key.text, stored_likes(summary));
    if (++read > slice && key.position != from) unread_from_ = key.position;
    return !unread_from_;
  });
}

std::optional<std::vector<Leaderboard::Rank>> Leaderboard::leaders(std::uint64_t count) {
  std::vector<Contender> heap = contenders_in(likes_);
  const auto ranks_lower = [](Contender a, Contender b) { return ranks_higher(b, a); };
  std::ranges::make_heap(heap, ranks_lower);
  std::vector<Rank> ranks;
  std::size_t expired = 0;
  for (; ranks.size() < count && !heap.empty(); heap.pop_back(), keyspace_.trim()) {
    std::ranges::pop_heap(heap, ranks_lower);
    const auto& [name, likes] = *heap.back();
    KeyReader key(keyspace_, Name(name));
    // A flush empties keys without telling of each.
    if (stored_likes(key.row().summary()) != likes) {
      restart(capacity_);
      return std::nullopt;
    }
    key.exists() ? ranks.push_back({likes, name}) : void(++expired);
  }
  if (ranks.size() == count || floor_.likes == 0) return ranks;
  restart(2 * (std::min(count, keyspace_.totals().keys) + expired));
  return std::nullopt;
}

std::optional<std::vector<Leaderboard::Rank>> Leaderboard::top(std::uint64_t count, std::size_t slice) {
  std::optional<std::vector<Rank>> ranks = unread_from_ ? std::nullopt : leaders(count);
  if (!ranks) {
    read_heads(slice);
    if (!unread_from_) ranks = leaders(count);
  }
  // Only the request that needed the room gives it back, so short ones cannot starve it.
  if (ranks && capacity_ > largest_kept_capacity && count >= capacity_ / 4) {
    capacity_ = largest_kept_capacity;
    raise_floor();
    likes_.rehash(0);
  }
  return ranks;
}

}  // namespace tally
