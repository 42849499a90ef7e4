#include "net/http/guard.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <stdexcept>

#include "net/address.hpp"
#include "net/base64.hpp"
#include "replica/commands/arguments.hpp"

namespace tally::http {
namespace {

/// Any other name could be a foreign site's, pointed at loopback so that its pages count as this node's own.
bool is_own_host(std::string_view authority, const Config& config) {
  try {
    const std::string host = lower_case(Address::parse(authority).host);
    in6_addr parsed{};
    const bool is_number =
        inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
    return is_number ? host.starts_with("127.") || host == "::1"
                     : host == "localhost" || host == lower_case(Address::parse(config.http_address).host);
  } catch (const std::invalid_argument&) {
    return false;
  }
}

bool is_from_another_site(const HttpRequest& request, std::string_view host) {
  const Fields& headers = request.headers;
  const auto site = headers.find("sec-fetch-site");
  // This holds also behind a proxy that rewrites Host.
  if (site == "same-origin") return false;
  if (const auto origin = headers.find("origin")) {
    const std::size_t scheme_end = origin->find("://");
    return scheme_end == std::string_view::npos || !is_word(host, lower_case(origin->substr(scheme_end + 3)));
  }
  const bool follows_a_link = request.method == "GET" && headers.find("sec-fetch-dest") == "document";
  return site && site != "none" && !follows_a_link;
}

}  // namespace

void refuse_foreign_pages(const HttpRequest& request, const Config& config) {
  const auto host = request.headers.find("host");
  if (config.password.empty()) {
    if (host && !is_own_host(*host, config)) {
      throw Problem{Code::Forbidden, fmt::format("the Host {} is not this node's: use localhost or 127.0.0.1, or give "
                                                 "the node a password",
                                                 quote(*host))};
    }
  } else if (is_word(request.headers.find("authorization").value_or("").substr(0, 7), "bearer ")) {
    return;  // A browser adds a remembered Basic password by itself, but never a token.
  }
  if (is_from_another_site(request, host.value_or(""))) {
    throw Problem{Code::Forbidden, "the request comes from a web page of another Origin"};
  }
}

std::string password_in(std::string_view authorization) {
  const std::string_view scheme = take_until(authorization, ' ');
  while (authorization.starts_with(' ')) authorization.remove_prefix(1);
  if (is_word(scheme, "bearer")) return std::string(authorization);
  if (!is_word(scheme, "basic")) return {};
  const std::string credentials = from_base64(authorization).value_or("");
  std::string_view password = credentials;
  take_until(password, ':');
  return std::string(password);
}

Problem password_needed(std::string_view why) {
  return {Code::Unauthorized,
          fmt::format("{}: send the node's password as a Bearer token, or with Basic authentication", why),
          {{"WWW-Authenticate", R"(Basic realm="Tally", charset="UTF-8")"}}};
}

}  // namespace tally::http
