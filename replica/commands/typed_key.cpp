#include "replica/commands/typed_key.hpp"

namespace tally {

std::string_view type_name(Type type) {
  if (is_set(type)) return "set";
  if (type == Type::Hash) return "hash";
  return type == Type::String ? "string" : "none";
}

void fail_wrong_type(Type held, Type wanted) {
  std::string error = "WRONGTYPE Operation against a key holding the wrong kind of value";
  if (is_set(wanted) && held == Type::Likes) error += ": it holds likes, so use LIKE and UNLIKE";
  if (is_set(wanted) && held == Type::GrowSet) error += ": it holds a grow-only set, so use GSADD";
  if (is_set(wanted) && held == Type::Set) error += ": it holds a plain set, so use SADD and SREM";
  fail(error);
}

}  // namespace tally
