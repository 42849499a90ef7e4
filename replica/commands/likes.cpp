#include "crdt/likes.hpp"

#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"

namespace tally {
namespace {

void like(Call& call) {
  edit_members(call, Type::Likes, Event::Like, [now = call.now()](Draft& draft) { return likes::like(draft, now); });
}

void unlike(Call& call) {
  edit_members(call, Type::Likes, Event::Unlike,
               [now = call.now()](Draft& draft) { return likes::unlike(draft, now); });
}

void unlike_forever(Call& call) { edit_members(call, Type::Likes, Event::UnlikeForever, likes::unlike_forever); }

}  // namespace

Family like_commands() {
  static constexpr Command rows[] = {
      {"like", like, -3, flag::writes, at(1), from(2), "key user [user ...]",
       "Adds likes, and returns how many are new."},
      {"unlike", unlike, -3, flag::writes, at(1), from(2), "key user [user ...]",
       "Takes likes back, and returns how many there were. The users can like again."},
      {"unlike.forever", unlike_forever, -3, flag::writes, at(1), from(2), "key user [user ...]",
       "Hides the users' likes for good, also those that they make later."},
  };
  return rows;
}

}  // namespace tally
