#pragma once

#include <cstdint>

namespace tally {

/// What a write is called in keyspace notifications. It travels with the write, so the numbers are stored.
enum class Event : std::uint8_t {
  None,
  Del,
  Expired,
  Expire,
  Persist,
  RenameFrom,
  RenameTo,
  CopyTo,
  Flush,
  Set,
  Append,
  SetRange,
  IncrBy,
  IncrByFloat,
  HSet,
  HDel,
  HIncrBy,
  HIncrByFloat,
  SAdd,
  SRem,
  SPop,
  SUnionStore,
  SInterStore,
  SDiffStore,
  GSAdd,
  Like,
  Unlike,
  UnlikeForever,
  Erase,
  Last = Erase,
};

}  // namespace tally
