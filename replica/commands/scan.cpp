#include "replica/commands/scan.hpp"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "crdt/value.hpp"
#include "replica/commands/glob.hpp"

namespace tally {
namespace {

/// Gaps between positions differ, so a draw picks evenly among this many neighbours.
constexpr std::size_t sampling_window = 16;
constexpr std::int64_t max_repeats = 1'000'000;

std::uint64_t to_cursor(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::uint64_t cursor = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), cursor);
  if (error != std::errc() || end != text.end()) fail("ERR invalid cursor");
  return cursor;
}

std::string_view to_type_name(std::string_view text) {
  for (const std::string_view known : {"string", "set", "hash", "list", "zset", "stream"}) {
    if (is_word(text, known)) return text;
  }
  fail(fmt::format("ERR unknown type name '{}'", excerpt(text)));
}

std::vector<Name> all_members(KeyReader& key) {
  std::vector<Name> members;
  members.reserve(key.size());
  for_all_members(key, [&](Name name, const Cell& /*cell*/) { members.push_back(name); });
  return members;
}

std::vector<Name> with_repeats(std::uint64_t count, const auto& draw) {
  std::vector<Name> drawn;
  for (std::size_t bytes = 0; drawn.size() < count; bytes += drawn.back().text.size()) {
    check_repeated_size(bytes);
    drawn.push_back(draw());
  }
  return drawn;
}

}  // namespace

ScanPage::ScanPage(std::string_view cursor) {
  constexpr std::uint64_t last_position = std::numeric_limits<std::uint64_t>::max();
  const std::uint64_t number = to_cursor(cursor);
  start_ = number > last_position >> cursor_shift ? last_position : number << cursor_shift;
}

void ScanPage::read_options(const Call& call, Of subject) {
  for (std::size_t index = subject == Of::Keys ? 2 : 3; index < call.size(); ++index) {
    const bool has_value = index + 1 < call.size();
    if (is_word(call[index], "count") && has_value) {
      const std::int64_t count = to_integer(call[++index]);
      if (count < 1) fail_syntax();
      room_ = static_cast<std::uint64_t>(count);
    } else if (is_word(call[index], "match") && has_value) {
      pattern_ = call[++index];
    } else if (is_word(call[index], "type") && has_value && subject == Of::Keys) {
      type_ = to_type_name(call[++index]);
    } else if (is_word(call[index], "novalues")) {
      if (subject != Of::Fields) fail("ERR NOVALUES option can only be used in HSCAN");
      wants_values_ = false;
    } else {
      fail_syntax();
    }
  }
}

bool ScanPage::matches(std::string_view name) const { return glob_matches(pattern_, name); }

bool ScanPage::admits(Name name) {
  const std::uint64_t cursor = name.position >> cursor_shift;
  // A page must not end between two names with the same cursor.
  if (room_ == 0 && cursor != last_cursor_) {
    next_cursor_ = cursor;
    return false;
  }
  room_ -= room_ != 0 ? 1 : 0;
  last_cursor_ = cursor;
  return true;
}

void ScanPage::send(Reply& reply) const {
  reply.array(2);
  reply.bulk(std::to_string(next_cursor_));
  items_.reply_as_array(reply);
}

void scan_members(Call& call, Type type) {
  constexpr std::uint64_t small = 128;
  ScanPage page(call[2]);
  TypedReader key(call, 1, type);
  if (!key.exists()) return page.send(call.reply);
  page.read_options(call, type == Type::Hash ? ScanPage::Of::Fields : ScanPage::Of::Members);
  key.each_member(page.start(), [&](Name name, const Cell& cell) {
    // Valkey returns a small collection whole, and some applications count on it.
    if (key.size() > small && !page.admits(name)) return false;
    if (!page.matches(name.text)) return true;
    page.add(name.text);
    if (type == Type::Hash && page.wants_values()) page.add(value::read(cell, call.context.scratch).value_or(""));
    return true;
  });
  page.send(call.reply);
}

std::optional<Name> random_name(std::mt19937_64& random, Walk walk) {
  const std::uint64_t start = random();
  const std::size_t chosen = random() % sampling_window;
  std::array<Name, sampling_window> names;
  std::size_t seen = 0;
  const auto pass = [&](Name name) {
    names[seen++] = name;
    return seen <= chosen;
  };
  walk(start, pass);
  if (seen <= chosen) walk(0, [&](Name name) { return name.position < start && pass(name); });
  if (seen == 0) return std::nullopt;
  return names[seen > chosen ? chosen : random() % seen];
}

std::optional<Name> random_member(Call& call, KeyReader& key) {
  if (!key.exists()) return std::nullopt;
  if (key.size() > 2 * sampling_window) {
    return random_name(call.context.random, [&](std::uint64_t start, FunctionRef<bool(Name)> visit) {
      key.each_member(start, [&](Name name, const Cell& /*cell*/) { return visit(name); });
    });
  }
  Name chosen;
  std::uint64_t to_pass = call.context.random() % key.size();
  key.each_member(0, [&](Name name, const Cell& /*cell*/) {
    chosen = name;
    return to_pass-- != 0;
  });
  return chosen;
}

std::vector<Name> random_members(Call& call, KeyReader& key, std::int64_t count) {
  if (!key.exists() || count == 0) return {};
  if (count < -max_repeats) fail("ERR value is out of range, at most 1000000 members can be drawn with repeats");
  std::mt19937_64& random = call.context.random;
  const auto wanted = static_cast<std::uint64_t>(std::abs(count));
  if (wanted >= key.size() / sampling_window) {
    std::vector<Name> members = all_members(key);
    if (count < 0) return with_repeats(wanted, [&] { return members[random() % members.size()]; });
    std::ranges::shuffle(members, random);
    members.resize(std::min(members.size(), wanted));
    return members;
  }
  const auto draw = [&] { return random_member(call, key).value(); };
  if (count < 0) return with_repeats(wanted, draw);
  std::vector<Name> members;
  for (std::set<std::string_view> different; members.size() < wanted;) {
    if (const Name member = draw(); different.insert(member.text).second) members.push_back(member);
  }
  return members;
}

void reply_name(Reply& reply, std::optional<Name> name) { name ? reply.bulk(name->text) : reply.null(); }

void reply_names(Reply& reply, const std::vector<Name>& names) {
  reply.array(names.size());
  for (const Name name : names) reply.bulk(name.text);
}

void check_repeated_size(std::size_t bytes) {
  if (bytes > max_request_bytes) fail("ERR the reply would exceed the limit of 256 MiB");
}

std::int64_t to_sample_size(std::string_view text) {
  const std::int64_t count = to_integer(text);
  if (count == std::numeric_limits<std::int64_t>::min()) {
    fail("ERR value is out of range, value must between -9223372036854775807 and 9223372036854775807");
  }
  return count;
}

}  // namespace tally
