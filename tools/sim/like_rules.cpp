// The questions that nodes answer from indexes, answered here from the likes themselves.
#include <algorithm>

#include "tools/sim/command_rules.hpp"

namespace tally::sim {
namespace {

/// Names, each with a time or a count.
using Ranking = std::vector<std::pair<std::string, std::int64_t>>;

/// The names come in sorted order, which ties keep.
Words highest_first(Ranking ranking, Words words, std::size_t most) {
  std::ranges::stable_sort(ranking, std::greater{}, &Ranking::value_type::second);
  ranking.resize(std::min(ranking.size(), most));
  for (const auto& [name, number] : ranking) words.insert(words.end(), {name, std::to_string(number)});
  return words;
}

Words only_page(const Ranking& ranking) { return highest_first(ranking, {"nil"}, ranking.size()); }

std::map<std::string, Effect> likes_in(const KeyModel& key) {
  return key.type() == Type::Likes ? key.members() : std::map<std::string, Effect>();
}

Words who_likes(const Viewpoint& at, const Words& command) {
  const KeyModel key = at.key(command[1]);
  if (key.exists() && key.type() != Type::Likes) throw Refusal{"WRONGTYPE"};
  Ranking users;
  for (const auto& [user, like] : key.members()) users.emplace_back(user, like.time);
  return only_page(users);
}

Words liked_by(const Viewpoint& at, const Words& command) {
  Ranking keys;
  for (const auto& [name, effects] : at.history) {
    const auto likes = likes_in(at.key(name));
    if (const auto like = likes.find(command[1]); like != likes.end()) keys.emplace_back(name, like->second.time);
  }
  return only_page(keys);
}

Words top_posts(const Viewpoint& at, const Words& command) {
  Ranking keys;
  for (const auto& [name, effects] : at.history) {
    if (const std::size_t count = likes_in(at.key(name)).size()) keys.emplace_back(name, count);
  }
  return highest_first(keys, {}, std::stoull(command[1]));
}

Words erase_user(const Viewpoint& at, const Words& command) {
  using enum Effect::Kind;
  std::size_t erased = 0;
  for (const auto& [name, effects] : at.history) {
    if (!at.key(name).has(command[1], {Like, Unlike, Forever})) continue;
    KeyModel key = open_key(at, name);
    key.write([&] { erased += key.replace(command[1], {Like, Unlike, Forever}) ? 1 : 0; });
  }
  return number_reply(erased);
}

}  // namespace

std::span<const CommandModel> like_rules() {
  static const CommandModel rules[] = {
      {{"LIKES", "key", "COUNT", whole_page}, 0, who_likes},
      {{"LIKED", "text", "COUNT", whole_page}, 0, liked_by},
      {split_words("LIKES.TOP positive"), 0, top_posts},
      {split_words("LIKES.ERASE text"), 0, erase_user},
  };
  return rules;
}

}  // namespace tally::sim
