#include "net/address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>

namespace tally {
namespace {

constexpr std::size_t max_host_bytes = 253;

[[noreturn]] void reject_address(std::string_view text, std::string_view why) {
  throw std::invalid_argument(fmt::format("'{}' is not an address like host:7379 or [::1]:7379: {}", text, why));
}

std::uint16_t port_in(std::string_view address, std::string_view digits) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc() || end != digits.end() || port == 0) reject_address(address, "a port is from 1 to 65535");
  return port;
}

bool may_be_in_host(unsigned char letter) {
  return std::isalnum(letter) != 0 || std::string_view(".-_:%").find(static_cast<char>(letter)) != std::string::npos;
}

}  // namespace

Address Address::parse(std::string_view text) {
  Address address;
  std::string_view host = text;
  if (const std::size_t at = host.find('@'); at != std::string::npos) {
    address.peer_port = port_in(text, host.substr(at + 1));
    host = host.substr(0, at);
  }
  const std::size_t colon = host.rfind(':');
  if (colon != std::string::npos && (host.find(':') == colon || host.substr(0, colon).ends_with(']'))) {
    address.port = port_in(text, host.substr(colon + 1));
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) reject_address(text, "the host is missing");
  if (host.size() > max_host_bytes || !std::ranges::all_of(host, may_be_in_host)) {
    reject_address(text, "the host is neither a name nor an IP address");
  }
  address.host = host;
  return address;
}

std::string host_and_port(std::string_view host, std::uint16_t port) {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

}  // namespace tally
