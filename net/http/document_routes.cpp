// Whole JSON documents, with the conditional requests of RFC 9110. A write's conditions travel in its command, which
// decides them for the whole cluster.
#include <fmt/core.h>

#include <algorithm>

#include "net/http/json.hpp"
#include "net/http/route.hpp"

namespace tally::http {
namespace {

using Tags = std::vector<std::string>;

/// The entity tags in a header, with their quotes, or "*". None if the header is absent.
Tags tags_in(const HttpRequest& request, std::string_view header) {
  const auto value = request.headers.find(header);
  if (!value) return {};
  if (value == "*") return {"*"};
  // Shells and programs often strip the quotes of a single tag.
  if (!value->empty() && value->find_first_of("\"*/, \t") == std::string_view::npos) {
    return {fmt::format("\"{}\"", *value)};
  }
  Tags tags;
  std::string_view rest = *value;
  do {
    const std::size_t opening = rest.starts_with("W/") ? 2 : 0;
    const std::size_t closing = rest.find('"', opening + 1);
    if (closing == std::string_view::npos || rest[opening] != '"') {
      throw Problem{Code::BadRequest,
                    fmt::format("{} must be * or ETags in double quotes, not {}", header, quote(*value))};
    }
    tags.emplace_back(rest.substr(0, closing + 1));
    rest.remove_prefix(std::min(rest.find_first_not_of(", \t", closing + 1), rest.size()));
  } while (!rest.empty());
  return tags;
}

/// A weak tag keeps its mark, and so never matches.
Tags wanted_tags(const HttpRequest& request) { return tags_in(request, "if-match"); }

Tags unwanted_tags(const HttpRequest& request) {
  Tags tags = tags_in(request, "if-none-match");
  for (std::string& tag : tags) tag.erase(0, tag.starts_with("W/") ? 2 : 0);
  return tags;
}

Problem failed_condition() {
  return {Code::PreconditionFailed,
          "the document does not meet If-Match or If-None-Match, so nothing was done: get it again for its ETag"};
}

Commands get_document(Exchange& exchange) { return {{"DOCUMENT.GET", exchange.names[0]}}; }

Response document(Exchange& exchange) {
  const auto wanted = wanted_tags(exchange.request);
  const auto unwanted = unwanted_tags(exchange.request);
  RespValue& found = exchange.replies[0];
  if (found.is_null()) throw Problem{Code::NotFound, fmt::format("no document is named {}", quote(exchange.names[0]))};
  const std::string& etag = found.items.at(0).text;
  const auto matches = [&](std::string_view tag) { return tag == "*" || tag == etag; };
  if (!wanted.empty() && std::ranges::none_of(wanted, matches)) throw failed_condition();

  Response response{Code::NotModified, {}, {}, {{"ETag", etag}, {"Cache-Control", "no-cache"}}};
  if (std::ranges::any_of(unwanted, matches)) return response;
  response.code = Code::Ok;
  response.body = std::move(found.items.at(1).text);
  // A Redis client may have stored anything.
  response.type = json_fault(response.body) ? "application/octet-stream" : "application/json";
  return response;
}

Commands write_document(const Exchange& exchange, std::vector<std::string> command) {
  for (const auto& tag : wanted_tags(exchange.request)) command.insert(command.end(), {"IFMATCH", tag});
  for (const auto& tag : unwanted_tags(exchange.request)) command.insert(command.end(), {"IFNONEMATCH", tag});
  Commands commands;
  commands.push_back(std::move(command));
  return commands;
}

Commands put_document(Exchange& exchange) {
  if (const auto fault = json_fault(exchange.request.body)) {
    throw Problem{Code::BadRequest, "the body is not JSON: " + *fault};
  }
  std::vector<std::string> command{"DOCUMENT.SET", exchange.names[0]};
  command.push_back(std::move(exchange.request.body));
  return write_document(exchange, std::move(command));
}

Response document_saved(Exchange& exchange) {
  const RespValue& saved = exchange.replies[0];
  if (saved.is_null()) throw failed_condition();
  return {saved.items.at(1).integer != 0 ? Code::Created : Code::NoContent, {}, {}, {{"ETag", saved.items.at(0).text}}};
}

Commands delete_document(Exchange& exchange) { return write_document(exchange, {"DOCUMENT.DEL", exchange.names[0]}); }

Response document_deleted(Exchange& exchange) {
  if (exchange.replies[0].is_null()) throw failed_condition();
  return {Code::NoContent};
}

}  // namespace

std::span<const Route> document_routes() {
  static constexpr Route rows[] = {
      {"GET", "/v1/documents/{key}", get_document, document},
      {"PUT", "/v1/documents/{key}", put_document, document_saved, Route::writes | Route::takes_document},
      {"DELETE", "/v1/documents/{key}", delete_document, document_deleted, Route::writes},
  };
  return rows;
}

}  // namespace tally::http
