#include "net/http/route.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "replica/config.hpp"

namespace tally::http {
namespace {

std::string unescape(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size());
  for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.begin() + 2) {
      throw Problem{Code::BadRequest, fmt::format("{} in the URL is not an escape: write a percent sign as %25",
                                                  quote(text.substr(at, 3)))};
    }
    bytes.append(text.substr(0, at)).push_back(static_cast<char>(byte));
    text.remove_prefix(at + 3);
  }
  bytes.append(text);
  return bytes;
}

/// Walks a route's path and a request's together, and calls `visit(placeholder, name)` where the route has braces.
bool walk_paths(std::string_view pattern, std::string_view path, const auto& visit) {
  for (std::size_t brace = pattern.find('{'); brace != std::string_view::npos; brace = pattern.find('{')) {
    if (!path.starts_with(pattern.substr(0, brace))) return false;
    const std::string_view placeholder = pattern.substr(brace, pattern.find('}') + 1 - brace);
    const std::string_view name = path.substr(brace, path.find('/', brace) - brace);
    visit(placeholder, name);
    pattern.remove_prefix(brace + placeholder.size());
    path.remove_prefix(brace + name.size());
  }
  return pattern == path;
}

const Route& find_route(std::string_view method, std::string_view path) {
  std::string allowed;
  for (const auto family : {like_routes, document_routes, event_routes, cluster_routes, metric_routes, page_routes}) {
    for (const Route& route : family()) {
      if (!walk_paths(route.path, path, [](auto, auto) {})) continue;
      if (route.method == (method == "HEAD" ? "GET" : method)) return route;
      allowed.append(allowed.empty() ? "" : ", ").append(route.method == "GET" ? "GET, HEAD" : route.method);
    }
  }
  if (allowed.empty()) {
    throw Problem{Code::NotFound, fmt::format("nothing is at {}. /openapi.json lists the paths, and a slash within a "
                                              "name is written %2F",
                                              quote(path))};
  }
  throw Problem{
      Code::MethodNotAllowed, fmt::format("this path takes {}, not {}", allowed, quote(method)), {{"Allow", allowed}}};
}

Fields parse_query(std::string_view text) {
  constexpr std::size_t max_parameters = 100;
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  Fields query;
  for (std::string_view rest = spaced; !rest.empty();) {
    std::string_view value = take_until(rest, '&');
    std::string name = unescape(take_until(value, '='));
    if (name.empty()) continue;
    if (query.find(name)) throw Problem{Code::BadRequest, fmt::format("the query has {} twice", quote(name))};
    if (query.size() == max_parameters) throw Problem{Code::UriTooLong, "the query has over 100 parameters"};
    query.emplace_back(std::move(name), unescape(value));
  }
  return query;
}

}  // namespace

void resolve_target(Exchange& exchange) {
  std::string_view query = exchange.request.target;
  const std::string_view path = take_until(query, '?');
  exchange.route = &find_route(exchange.request.method, path);
  walk_paths(exchange.route->path, path, [&](std::string_view placeholder, std::string_view name) {
    // Redis clients may use empty names, but in a URL one is nearly always a variable that was not set.
    if (name.empty()) throw Problem{Code::BadRequest, fmt::format("{} is empty in the path", placeholder)};
    if (exchange.names.emplace_back(unescape(name)).size() > max_name_bytes) {
      throw Problem{Code::UriTooLong, fmt::format("{} exceeds the limit of 64 KiB", placeholder)};
    }
  });
  exchange.query = parse_query(query);
}

}  // namespace tally::http
