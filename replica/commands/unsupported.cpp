#include "replica/commands/unsupported.hpp"

#include <string>
#include <utility>

#include "replica/commands/arguments.hpp"

namespace tally {
namespace {

// Each name stands between spaces.
constexpr std::pair<std::string_view, std::string_view> features[] = {
    {"lists",
     " blmove blmpop blpop brpop brpoplpush lindex linsert llen lmove lmpop lpop lpos lpush lpushx lrange lrem lset "
     "ltrim rpop rpoplpush rpush rpushx "},
    {"sorted sets",
     " bzmpop bzpopmax bzpopmin zadd zcard zcount zdiff zdiffstore zincrby zinter zintercard zinterstore zlexcount "
     "zmpop zmscore zpopmax zpopmin zrandmember zrange zrangebylex zrangebyscore zrangestore zrank zrem "
     "zremrangebylex zremrangebyrank zremrangebyscore zrevrange zrevrangebylex zrevrangebyscore zrevrank zscan zscore "
     "zunion zunionstore "},
    {"streams",
     " xack xadd xautoclaim xclaim xdel xgroup xinfo xlen xpending xrange xread xreadgroup xrevrange xsetid xtrim "},
    {"Lua scripts", " eval eval_ro evalsha evalsha_ro fcall fcall_ro function script "},
    {"numbered databases", " move swapdb "},
    {"bitmaps", " bitcount bitfield bitfield_ro bitop bitpos getbit setbit "},
    {"HyperLogLogs", " pfadd pfcount pfmerge "},
    {"geospatial indexes",
     " geoadd geodist geohash geopos georadius georadius_ro georadiusbymember georadiusbymember_ro geosearch "
     "geosearchstore "},
    {"deadlines on hash fields",
     " hexpire hexpireat hexpiretime hgetex hpersist hpexpire hpexpireat hpexpiretime hpttl hsetex httl "},
    {"Redis replication or sharding: see TALLY STATUS",
     " asking cluster failover psync replconf replicaof sentinel slaveof spublish ssubscribe sunsubscribe sync "},
    {"Redis snapshots: every write is durable, and 'tally backup' makes copies",
     " bgrewriteaof bgsave dump lastsave migrate restore save waitaof "},
    {"this command",
     " acl commandlog debug hgetdel latency lcs lolwut memory module monitor msetex object shutdown slowlog sort "
     "sort_ro "},
};

}  // namespace

std::optional<std::string_view> unsupported_feature(std::string_view command) {
  if (command.size() > max_excerpt_bytes || command.find(' ') != std::string_view::npos) return std::nullopt;
  const std::string word = ' ' + lower_case(command) + ' ';
  for (const auto& [feature, commands] : features) {
    if (commands.find(word) != std::string_view::npos) return feature;
  }
  return std::nullopt;
}

}  // namespace tally
