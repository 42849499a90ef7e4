// Status, probes, a key's facts, and cuts.
#include "net/http/route.hpp"
#include "net/loop.hpp"
#include "replica/node.hpp"

namespace tally::http {
namespace {

Commands ask_status(Exchange& /*exchange*/) { return {{"TALLY", "STATUS"}}; }

Commands ask_facts(Exchange& exchange) { return {{"TALLY", "INSPECT", exchange.names[0]}}; }

Response reply_as_json(Exchange& exchange) { return json_response(std::move(exchange.replies[0].text)); }

Commands cut_link(Exchange& exchange) { return {{"TALLY", "CUT", exchange.names[0]}}; }

Commands heal_link(Exchange& exchange) { return {{"TALLY", "HEAL", exchange.names[0]}}; }

Response no_content(Exchange& /*exchange*/) { return {Code::NoContent}; }

Response alive(Exchange& /*exchange*/) { return json_response(R"({"status":"ok"})"); }

/// A node that is cut off or has a full disk stays ready, since it still serves.
Response ready(Exchange& exchange) {
  const Status status = exchange.loop.node().status();
  if (status.catching_up) throw Problem{Code::Unavailable, "this node is catching up in bulk"};
  if (status.leaving) throw Problem{Code::Unavailable, "this node is leaving the cluster"};
  return alive(exchange);
}

}  // namespace

std::span<const Route> cluster_routes() {
  static constexpr Route rows[] = {
      {"GET", "/v1/status", ask_status, reply_as_json, Route::is_relayed},
      {"GET", "/v1/keys/{key}", ask_facts, reply_as_json, Route::is_relayed},
      {"PUT", "/v1/cuts/{member}", cut_link, no_content, Route::is_relayed},
      {"DELETE", "/v1/cuts/{member}", heal_link, no_content, Route::is_relayed},
      {"GET", "/healthz", nullptr, alive, Route::is_probe},
      {"GET", "/readyz", nullptr, ready, Route::is_probe},
  };
  return rows;
}

}  // namespace tally::http
