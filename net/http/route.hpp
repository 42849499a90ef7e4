#pragma once

#include <map>
#include <span>

#include "net/http/message.hpp"
#include "net/relay.hpp"
#include "net/resp_value.hpp"

namespace tally::http {

struct Route;
using ResponseCounts = std::map<Code, std::uint64_t>;

/// One request on its way through its route.
struct Exchange {
  Loop& loop;
  const ResponseCounts& responses;
  HttpRequest& request;
  const Route* route = nullptr;
  /// What stands in the path where the route has braces. These and the query are decoded.
  std::vector<std::string> names{};
  Fields query{};
  /// One for each command, and none of them an error.
  std::vector<RespValue> replies{};
};

/// One row of the HTTP API. Both functions may throw Problem.
struct Route {
  /// It needs no password.
  static constexpr unsigned is_probe = 1U << 0;
  static constexpr unsigned takes_document = 1U << 1;
  /// With ?node=NAME, its commands run on that member.
  static constexpr unsigned is_relayed = 1U << 2;
  /// With an Idempotency-Key, its commands run once, and a repeat gets their first replies.
  static constexpr unsigned writes = 1U << 3;

  std::string_view method;
  std::string_view path;
  /// Null if it needs none.
  Commands (*commands)(Exchange&);
  Response (*answer)(Exchange&);
  unsigned flags = 0;

  [[nodiscard]] bool has(unsigned flag) const { return (flags & flag) != 0; }
};

// Each family stands beside its functions. assets/openapi.json describes them all.
std::span<const Route> like_routes();
std::span<const Route> document_routes();
std::span<const Route> event_routes();
std::span<const Route> cluster_routes();
std::span<const Route> metric_routes();
std::span<const Route> page_routes();

/// Fills in the route, the names and the query. Throws Problem.
void resolve_target(Exchange& exchange);

}  // namespace tally::http
