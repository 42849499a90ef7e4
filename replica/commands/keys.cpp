#include "replica/commands/glob.hpp"
#include "replica/commands/scan.hpp"
#include "replica/commands/table.hpp"
#include "replica/keyspace.hpp"

namespace tally {
namespace {

void del(Call& call) {
  std::size_t deleted = 0;
  for (std::size_t index = 1; index < call.size(); ++index) {
    KeyWriter key(call.context.keyspace, call.name(index), Event::Del);
    deleted += key.exists() ? 1 : 0;
    key.erase();
  }
  call.reply.integer(deleted);
}

void exists(Call& call) {
  std::size_t found = 0;
  for (std::size_t index = 1; index < call.size(); ++index) {
    found += KeyReader(call.context.keyspace, call.name(index)).exists() ? 1 : 0;
  }
  call.reply.integer(found);
}

void key_type(Call& call) { call.reply.simple(type_name(KeyReader(call.context.keyspace, call.name(1)).type())); }

void scan(Call& call) {
  ScanPage page(call[1]);
  page.read_options(call, ScanPage::Of::Keys);
  call.context.keyspace.each_key(page.start(), [&](Name name, Type type) {
    if (!page.admits(name)) return false;
    if (page.wants_type(type) && page.matches(name.text)) page.add(name.text);
    return true;
  });
  page.send(call.reply);
}

void matching_keys(Call& call) {
  BulkList names;
  call.context.keyspace.each_key(0, [&](Name name, Type /*type*/) {
    if (glob_matches(call[1], name.text)) names.add(name.text);
    return true;
  });
  names.reply_as_array(call.reply);
}

void randomkey(Call& call) {
  const auto walk = [&](std::uint64_t start, FunctionRef<bool(Name)> visit) {
    call.context.keyspace.each_key(start, [&](Name name, Type /*type*/) { return visit(name); });
  };
  reply_name(call.reply, random_name(call.context.random, walk));
}

void dbsize(Call& call) { call.reply.integer(call.context.keyspace.totals().keys); }

void flushall(Call& call) {
  if (call.size() > 2 || (call.size() == 2 && !is_word(call[1], "sync") && !is_word(call[1], "async"))) fail_syntax();
  if (!call.context.config.allow_flush) {
    fail("ERR this command would empty every node. To permit it, start this node with --allow-flush.");
  }
  if (!call.context.keyspace.erase_all()) fail("TRYAGAIN This node is catching up. Retry shortly.");
  call.reply.ok();
}

}  // namespace

Family key_commands() {
  static constexpr Command rows[] = {
      {"del", del, -2, flag::writes, from(1), none, "key [key ...]", "Deletes keys, and returns how many there were."},
      {"unlink", del, -2, flag::writes, from(1), none, "key [key ...]", "The same as DEL."},
      {"exists", exists, -2, flag::reads, from(1), none, "key [key ...]", "Counts the keys that exist."},
      {"touch", exists, -2, flag::reads, from(1), none, "key [key ...]", "The same as EXISTS."},
      {"type", key_type, 2, flag::reads, at(1), none, "key",
       "Returns string, hash, set or none. Likes and grow-only sets are sets."},
      {"scan", scan, -2, flag::reads, none, none, "cursor [MATCH pattern] [COUNT n] [TYPE type]",
       "Pages through keys. A cursor is valid on every node."},
      {"keys", matching_keys, 2, flag::reads, none, none, "pattern", "Returns all keys that match. Prefer SCAN."},
      {"randomkey", randomkey, 1, flag::reads, none, none, "", "Returns a random key."},
      {"dbsize", dbsize, 1, flag::reads, none, none, "", "Counts keys."},
      {"flushall", flushall, -1, flag::writes, none, none, "[SYNC|ASYNC]",
       "Deletes all that this node has seen, on every node. It needs --allow-flush."},
      {"flushdb", flushall, -1, flag::writes, none, none, "[SYNC|ASYNC]", "The same as FLUSHALL."},
  };
  return rows;
}

}  // namespace tally
