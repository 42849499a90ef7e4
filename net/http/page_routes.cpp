// The dashboard's files and the API's description.
#include <fmt/core.h>

#include <algorithm>

#include "net/http/assets.hpp"
#include "net/http/route.hpp"

namespace tally::http {
namespace {

constexpr std::pair<std::string_view, std::string_view> types_of_endings[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".json", "application/json"},
    {".svg", "image/svg+xml"},
};

/// Nothing from elsewhere, no inline script, no markup made from strings, and no frame around the page.
constexpr const char* page_policy =
    "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

Response serve_asset(std::string_view name) {
  const auto asset = std::ranges::find(assets(), name, &Asset::name);
  if (asset == assets().end()) throw Problem{Code::NotFound, fmt::format("no file is named {}", quote(name))};
  Response response{Code::Ok, {}, std::string(asset->bytes)};
  for (const auto& [ending, type] : types_of_endings) {
    if (name.ends_with(ending)) response.type = type;
  }
  response.headers = {{"Content-Security-Policy", page_policy}, {"Cache-Control", "no-cache"}};
  return response;
}

Response dashboard(Exchange& /*exchange*/) { return serve_asset("index.html"); }

Response dashboard_part(Exchange& exchange) { return serve_asset(exchange.names[0]); }

Response description(Exchange& /*exchange*/) { return serve_asset("openapi.json"); }

}  // namespace

std::span<const Route> page_routes() {
  static constexpr Route rows[] = {
      {"GET", "/", nullptr, dashboard},
      {"GET", "/assets/{file}", nullptr, dashboard_part},
      {"GET", "/openapi.json", nullptr, description},
  };
  return rows;
}

}  // namespace tally::http
