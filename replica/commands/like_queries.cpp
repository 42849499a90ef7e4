// Questions about likes, which the indexes of replica/like_index.hpp and the leaderboard answer, and erasure.
#include <fmt/core.h>

#include "crdt/likes.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"
#include "replica/keyspace.hpp"
#include "replica/like_index.hpp"

namespace tally {
namespace {

constexpr std::string_view not_a_count = "ERR the count must be a whole number, 1 or more";

/// One page of an index row. A cursor names the last entry's place and not an offset, so it means the same on every
/// node, and likes that come or go shift nothing.
class LikePage {
 public:
  explicit LikePage(const Call& call) {
    for (std::size_t index = 2; index < call.size(); index += 2) {
      if (index + 1 == call.size()) fail_syntax();
      if (is_word(call[index], "count")) {
        room_ = to_count(call[index + 1], 1, not_a_count);
      } else if (is_word(call[index], "before")) {
        after_ = to_place(call[index + 1]);
      } else {
        fail_syntax();
      }
    }
  }

  /// Takes the entries whose names `is_shown`.
  void fill(Store::IndexRow row, FunctionRef<bool(Name)> is_shown) {
    row.each(after_.first, [&](Name listed, std::string_view time) {
      // One entry more than fits tells that there is a next page.
      const bool is_full = entries_.size() > room_ && listed.position != entries_.back().place.first;
      if (is_full || listed.position >= like_index::hidden_from) return false;
      const Name name(listed.text);
      const Place place{listed.position, name.position};
      if (place > after_ && is_shown(name))
        entries_.push_back({place, std::string(name.text), likes::clicked_at(time)});
      return true;
    });
    std::ranges::sort(entries_, {}, &Entry::place);
  }

  void send(Reply& reply) {
    reply.array(2);
    if (entries_.size() > room_) {
      entries_.resize(room_);
      reply.bulk(fmt::format("{:016x}{:016x}", entries_.back().place.first, entries_.back().place.second));
    } else {
      reply.null();
    }
    reply.array(2 * entries_.size());
    for (const Entry& entry : entries_) reply.field(entry.name, entry.time);
  }

 private:
  /// The position in the index, and the name's hash for entries that share one.
  using Place = std::pair<std::uint64_t, std::uint64_t>;

  struct Entry {
    Place place;
    std::string name;
    Millis time = 0;
  };

  static Place to_place(std::string_view cursor) {
    constexpr std::size_t digits = 16;
    const auto read = [&](std::size_t start, std::uint64_t& number) {
      const char* const end = cursor.begin() + start + digits;
      return std::from_chars(end - digits, end, number, 16).ptr == end;
    };
    Place place;
    if (cursor.size() != 2 * digits || !read(0, place.first) || !read(digits, place.second)) {
      fail("ERR invalid cursor: BEFORE takes the one that the previous page returned");
    }
    return place;
  }

  std::uint64_t room_ = 20;
  Place after_;
  std::vector<Entry> entries_;
};

void likes_of_key(Call& call) {
  LikePage page(call);
  if (TypedReader(call, 1, Type::Likes).exists()) {
    page.fill({call.context.keyspace.store(), Space::LikesByTime, call.name(1)}, [](Name /*user*/) { return true; });
  }
  page.send(call.reply);
}

void likes_of_user(Call& call) {
  Keyspace& keyspace = call.context.keyspace;
  LikePage page(call);
  page.fill({keyspace.store(), Space::LikesByUser, call.name(1)},
            [&](Name key) { return keyspace.totals().expiring == 0 || KeyReader(keyspace, key).exists(); });
  page.send(call.reply);
}

void most_liked(Call& call) {
  const std::uint64_t count = to_count(call[1], 0, "ERR the count must be a whole number, 0 or more");
  const std::size_t slice = 16 * call.context.config.tuning.slice_cells;
  const auto answer = [&leaderboard = call.context.leaderboard, count, slice](Reply& reply) {
    const auto ranks = leaderboard.top(count, slice);
    if (!ranks) return false;
    reply.array(2 * ranks->size());
    for (const Leaderboard::Rank& rank : *ranks) reply.field(rank.key, rank.likes);
    return true;
  };
  while (!answer(call.reply)) {
    if (call.may_wait) return call.wait(answer);
  }
}

void erase_user(Call& call) {
  Keyspace& keyspace = call.context.keyspace;
  const Name user = call.name(1);
  std::vector<std::string> keys;
  std::size_t bytes = 0;
  Store::IndexRow(keyspace.store(), Space::LikesByUser, user).each(0, [&](Name key, std::string_view /*time*/) {
    keys.emplace_back(key.text);
    bytes += key.text.size() + user.text.size() + 2 * bytes_per_argument;
    return bytes <= max_request_bytes;
  });
  call.reserve(bytes);
  std::size_t erased = 0;
  for (const std::string& key : keys) {
    erased += KeyWriter(keyspace, Name(key), Event::Erase).edit(user, likes::erase) ? 1 : 0;
    keyspace.trim();
  }
  call.reply.integer(erased);
}

}  // namespace

Family like_query_commands() {
  static constexpr Command rows[] = {
      {"likes", likes_of_key, -2, flag::reads, at(1), none, "key [BEFORE cursor] [COUNT n]",
       "Returns the next cursor, and a page of who likes a key and since when, newest first."},
      {"liked", likes_of_user, -2, flag::reads, none, at(1), "user [BEFORE cursor] [COUNT n]",
       "Returns the next cursor, and a page of the keys that a user likes and since when, newest first."},
      {"likes.top", most_liked, 2, flag::reads, none, none, "n", "Returns the n most liked keys, each with its count."},
      {"likes.erase", erase_user, 2, flag::writes, none, at(1), "user",
       "Removes a user's likes, unlikes and forever tombstones, and returns how many keys had any."},
  };
  return rows;
}

}  // namespace tally
