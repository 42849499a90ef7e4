#include <fmt/core.h>

#include <charconv>

#include "net/http/json.hpp"
#include "net/http/route.hpp"

namespace tally::http {
namespace {

constexpr unsigned max_page_size = 10'000;

/// The state is read after the write, since a forever tombstone can hide a like.
Commands ask_about_like(Exchange& exchange) {
  return {{"SISMEMBER", exchange.names[0], exchange.names[1]}, {"SCARD", exchange.names[0]}};
}

Commands write_like(Exchange& exchange, const char* command) {
  if (exchange.request.headers.find("if-match") || exchange.request.headers.find("if-none-match")) {
    throw Problem{Code::BadRequest, "likes have no ETag: If-Match and If-None-Match are for documents"};
  }
  Commands commands = ask_about_like(exchange);
  commands.insert(commands.begin(), {command, exchange.names[0], exchange.names[1]});
  return commands;
}

Commands put_like(Exchange& exchange) { return write_like(exchange, "LIKE"); }

Commands delete_like(Exchange& exchange) {
  const std::string_view forever = exchange.query.find("forever").value_or("false");
  if (forever != "true" && forever != "false") throw Problem{Code::BadRequest, "forever must be true or false"};
  return write_like(exchange, forever == "true" ? "UNLIKE.FOREVER" : "UNLIKE");
}

Response like_state(Exchange& exchange) {
  const auto state = std::span(exchange.replies).last(2);
  return json_response(fmt::format(R"({{"liked":{},"count":{}}})", state[0].integer != 0, state[1].integer));
}

std::string page_size(const Exchange& exchange, std::string_view usual) {
  const std::string_view text = exchange.query.find("count").value_or(usual);
  unsigned size = 0;
  if (std::from_chars(text.begin(), text.end(), size).ptr != text.end() || size == 0 || size > max_page_size) {
    throw Problem{Code::BadRequest, fmt::format("count must be from 1 to {}, not {}", max_page_size, quote(text))};
  }
  return std::to_string(size);
}

std::vector<std::string> page_command(const Exchange& exchange, const char* name) {
  std::vector<std::string> command{name, exchange.names[0], "COUNT", page_size(exchange, "20")};
  if (const auto cursor = exchange.query.find("before"))
    command.insert(command.end(), {"BEFORE", std::string(*cursor)});
  return command;
}

/// Turns [name, number, ...] into a list of objects.
std::string json_pairs(const RespValue& pairs, std::string_view name, std::string_view number) {
  std::string list = "[";
  for (std::size_t index = 0; index + 1 < pairs.items.size(); index += 2) {
    list += fmt::format(R"({}{{"{}":{},"{}":{}}})", index == 0 ? "" : ",", name, json_name(pairs.items[index].text),
                        number, pairs.items[index + 1].integer);
  }
  return list + "]";
}

std::string json_page(const RespValue& page, std::string_view entry) {
  const RespValue& next = page.items.at(0);
  return fmt::format(R"("{}s":{},"next":{})", entry, json_pairs(page.items.at(1), entry, "at"),
                     next.is_null() ? "null" : json_name(next.text));
}

Commands ask_who(Exchange& exchange) { return {page_command(exchange, "LIKES"), {"SCARD", exchange.names[0]}}; }

Response page_of_users(Exchange& exchange) {
  return json_response(
      fmt::format(R"({{"count":{},{}}})", exchange.replies[1].integer, json_page(exchange.replies[0], "user")));
}

Commands ask_what(Exchange& exchange) { return {page_command(exchange, "LIKED")}; }

Response page_of_posts(Exchange& exchange) { return json_response("{" + json_page(exchange.replies[0], "post") + "}"); }

Commands ask_top(Exchange& exchange) { return {{"LIKES.TOP", page_size(exchange, "10")}}; }

Response top_posts(Exchange& exchange) {
  return json_response(fmt::format(R"({{"posts":{}}})", json_pairs(exchange.replies[0], "post", "count")));
}

}  // namespace

std::span<const Route> like_routes() {
  static constexpr Route rows[] = {
      {"PUT", "/v1/posts/{post}/likes/{user}", put_like, like_state, Route::writes | Route::is_relayed},
      {"DELETE", "/v1/posts/{post}/likes/{user}", delete_like, like_state, Route::writes | Route::is_relayed},
      {"GET", "/v1/posts/{post}/likes/{user}", ask_about_like, like_state, Route::is_relayed},
      {"GET", "/v1/posts/{post}/likes", ask_who, page_of_users},
      {"GET", "/v1/users/{user}/likes", ask_what, page_of_posts},
      {"GET", "/v1/top", ask_top, top_posts},
  };
  return rows;
}

}  // namespace tally::http
