// Loading likes and exports. What is there already is not written again, so a repeated import changes nothing.
// Both commands answer [rows that changed something, [index of a refused row, why, ...]].
#include <fmt/core.h>

#include "crdt/add_wins_set.hpp"
#include "crdt/grow_set.hpp"
#include "crdt/likes.hpp"
#include "crdt/value.hpp"
#include "replica/commands/pieces.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"
#include "replica/keyspace.hpp"

namespace tally {
namespace {

/// The years 1900 to 9999, which the indexes can order.
constexpr Millis earliest_like_time = -2'208'988'800'000;
constexpr Millis latest_like_time = 253'402'300'799'999;

class Outcome {
 public:
  /// `load` returns whether it changed anything, or throws CommandError before its first write.
  void add_row(std::size_t index, const auto& load) {
    try {
      changed_ += load() ? 1 : 0;
    } catch (const CommandError& error) {
      refusals_.emplace_back(index, error.text());
    }
  }

  void send(Reply& reply) const {
    reply.array(2);
    reply.integer(changed_);
    reply.array(2 * refusals_.size());
    for (const auto& [index, why] : refusals_) {
      reply.integer(index);
      reply.bulk(why);
    }
  }

 private:
  std::size_t changed_ = 0;
  std::vector<std::pair<std::size_t, std::string>> refusals_;
};

std::optional<Millis> to_like_time(std::string_view text) {
  constexpr std::string_view error = "ERR a like's time must be Unix milliseconds, or *";
  if (text == "*") return std::nullopt;
  const Millis time = to_integer(text, error);
  if (time < earliest_like_time || time > latest_like_time) fail(error);
  return time;
}

/// A like of unknown time counts as older than any unlike: the next import must not undo the user's click.
bool import_like(Draft& draft, std::optional<Millis> time, Millis now) {
  const Slot* click = latest(draft.cell(), likes::clicks);
  const bool is_news = click == nullptr || (click->kind == Kind::Unlike && time > likes::clicked_at(click->value));
  if (!is_news || likes::is_forever(draft.cell())) return false;
  likes::click(draft, Kind::Like, time.value_or(now));
  return true;
}

void check_held_type(const KeyReader& key, Type wanted) {
  if (key.exists() && key.type() != wanted) fail_wrong_type(key.type(), wanted);
}

void import_likes(Call& call) {
  if (call.size() % 3 != 1) fail_arity(call.command);
  Keyspace& keyspace = call.context.keyspace;
  std::array<std::pair<Name, Name>, Store::lookahead> names;
  const auto names_of = [&](std::size_t row) -> auto& { return names[row % names.size()]; };
  Outcome outcome;
  const auto announce = [&](std::size_t row) {
    const auto& [post, user] = names_of(row) = {call[3 * row + 1], call[3 * row + 2]};
    keyspace.expect(post.position, user.position);
  };
  keyspace.visit_announced(call.size() / 3, announce, [&](std::size_t row) {
    outcome.add_row(row, [&] {
      const std::optional<Millis> time = to_like_time(call[3 * row + 3]);
      KeyWriter key(keyspace, names_of(row).first, Event::Like);
      check_held_type(key, Type::Likes);
      return key.edit(names_of(row).second, [&](Draft& draft) { return import_like(draft, time, keyspace.now()); });
    });
    keyspace.trim();
  });
  outcome.send(call.reply);
}

/// `second` is a field's value or a like's time.
bool import_item(Draft& draft, Type type, std::string_view second, Context& context) {
  const Cell& cell = draft.cell();
  switch (type) {
    case Type::Likes:
      return import_like(draft, to_like_time(second), context.keyspace.now());
    case Type::GrowSet:
      return !grow_set::contains(cell) && grow_set::add(draft);
    case Type::Set:
      return !add_wins_set::contains(cell) && add_wins_set::add(draft);
    case Type::Hash:
      if (value::read(cell, context.scratch) != second) value::assign(draft, second);
      return !draft.empty();
    default:
      if (!likes::is_forever(cell)) likes::unlike_forever(draft);
      return !draft.empty();
  }
}

void check_items(const PieceKind& kind, Request items) {
  const bool is_string = kind.type == Type::String;
  if (items.size() % kind.words != 0 || (is_string && items.size() != 1)) fail("ERR wrong number of items");
  for (std::size_t index = 0; index < items.size() && !is_string; index += kind.words) {
    check_name_size(items[index].size());
    if (kind.type == Type::Likes) to_like_time(items[index + 1]);
  }
}

bool load_piece(Call& call) {
  const auto* kind = std::ranges::find(piece_kinds, call[3], &PieceKind::name);
  if (kind == piece_kinds.end()) fail(fmt::format("ERR unknown type '{}'", excerpt(call[3])));
  const bool is_forever = kind->type == Type::None;
  const Millis deadline = call[4] == no_deadline || is_forever ? lifetime::never : to_integer(call[4]);
  const Request items = call.request.subspan(5);
  check_items(*kind, items);
  if (deadline < call.now()) return false;

  KeyWriter key(call.context.keyspace, call.name(2), kind->event);
  if (!is_forever) check_held_type(key, kind->type);
  if (kind->type == Type::String) {
    if (key.exists() && key.deadline() == deadline && value::read(key.head(), call.context.scratch) == items[0]) {
      return false;
    }
    key.set(items[0], deadline);
    return true;
  }
  bool changed = false;
  for (std::size_t index = 0; index < items.size(); index += kind->words) {
    const std::string_view second = items[index + kind->words - 1];
    changed |=
        key.edit(items[index], [&](Draft& draft) { return import_item(draft, kind->type, second, call.context); });
  }
  if (deadline == lifetime::never || !key.exists() || key.deadline() == deadline) return changed;
  key.announce(Event::Expire);
  key.set_deadline(deadline);
  return true;
}

void import_piece(Call& call) {
  Outcome outcome;
  outcome.add_row(0, [&] { return load_piece(call); });
  outcome.send(call.reply);
}

}  // namespace

Family import_commands() {
  static constexpr Command rows[] = {
      {"likes.import", import_likes, -4, flag::writes, from(1, 3), from(2, 3), "key user ms [key user ms ...]",
       "Adds likes that were made earlier, unless the user has unliked since. The time * means unknown."},
      {"tally|import", import_piece, -6, flag::writes, at(2), none, "key type deadline item [item ...]",
       "Adds a piece that TALLY EXPORT returned to its key."},
  };
  return rows;
}

}  // namespace tally
