#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tally {

inline constexpr std::uint16_t peer_port_offset = 10'000;
inline constexpr std::uint16_t http_port_offset = 1'000;

/// A member's address as users write it: HOST[:PORT[@PEERPORT]], with an IPv6 host in brackets if a port follows.
struct Address {
  /// Throws std::invalid_argument, saying what is wrong.
  static Address parse(std::string_view text);

  /// Without brackets.
  std::string host;
  std::optional<std::uint16_t> port;
  std::optional<std::uint16_t> peer_port;
};

/// "host:port", with an IPv6 host in brackets.
std::string host_and_port(std::string_view host, std::uint16_t port);

}  // namespace tally
