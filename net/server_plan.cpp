#include "net/server_plan.hpp"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <stdexcept>

#include "net/address.hpp"
#include "net/printable.hpp"

namespace tally {
namespace {

constexpr std::size_t max_member_name_bytes = 300;
constexpr std::size_t min_cache_bytes = mebibyte;

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

bool is_wildcard(std::string_view ip) { return ip == "0.0.0.0" || ip == "::"; }
bool is_loopback(std::string_view ip) { return ip.starts_with("127.") || ip == "::1"; }

std::string ip_text(const sockaddr& address) {
  std::array<char, NI_MAXHOST> text{};
  const socklen_t size = address.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  getnameinfo(&address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

/// For a name with both kinds of address this is IPv4, which is what clients try for "localhost" if they try one.
std::string resolve_bind(const std::string& host) {
  addrinfo* found = nullptr;
  const int error = getaddrinfo(host.c_str(), nullptr, nullptr, &found);
  require(error == 0, fmt::format("--bind {} is not an address of this machine: {}", host, gai_strerror(error)));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return ip_text(*entry->ai_addr);
  }
  return ip_text(*found->ai_addr);
}

/// The address of the first interface that others could reach, IPv4 before IPv6.
std::string outward_ip(bool ipv6_too) {
  ifaddrs* found = nullptr;
  getifaddrs(&found);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(found, freeifaddrs);
  for (const int family : {AF_INET, ipv6_too ? AF_INET6 : AF_INET}) {
    for (const ifaddrs* entry = found; entry != nullptr; entry = entry->ifa_next) {
      if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != family) continue;
      std::string ip = ip_text(*entry->ifa_addr);
      const bool is_link_local = ip.starts_with("fe80:") || ip.starts_with("169.254.");
      if ((entry->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING && !is_link_local) return ip;
    }
  }
  return "127.0.0.1";
}

std::string machine_name() {
  std::array<char, NI_MAXHOST> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::uint16_t port_above(std::uint16_t port, std::uint16_t offset, std::string_view remedy) {
  require(port + offset <= std::numeric_limits<std::uint16_t>::max(),
          fmt::format("there is no port {} above {}: {}", offset, port, remedy));
  return port + offset;
}

Address address_in(std::string_view option, const std::string& text) {
  try {
    return Address::parse(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{} {}", option, error.what()));
  }
}

std::string seed_address(const std::string& join) {
  const Address member = address_in("--join", join);
  const std::uint16_t port = member.port.value_or(ServerOptions().port);
  const auto usual = [&] { return port_above(port, peer_port_offset, "write --join HOST:PORT@PEERPORT"); };
  return host_and_port(member.host, member.peer_port ? *member.peer_port : usual());
}

void check_options(const ServerOptions& options) {
  require(options.port != 0 && options.peer_port != 0, "--port and --peer-port must be from 1 to 65535");
  require(!options.dir.empty(), "--dir must name a directory");
  require(options.cache_bytes >= min_cache_bytes, "--cache must be at least 1M; give a unit, as in 256M or 2G");
  require(options.max_clients > 0, "--max-clients must be at least 1");
  require(options.handshake_timeout > 0, "--handshake-timeout must be more than 0");
  require(options.tls_cert.empty() == options.tls_key.empty(), "--tls-cert and --tls-key go together");
  require(options.join.empty() || options.password.empty() || !options.cluster_secret.empty(),
          "--join on a node with a password needs a cluster secret: set TALLY_CLUSTER_SECRET or --cluster-secret-file "
          "to the same value on every node");
  require(
      options.name.size() <= max_member_name_bytes && printable(options.name) == options.name &&
          options.name.find_first_of(" ,") == std::string::npos,
      fmt::format("--name must be at most {} bytes, with no space, comma or control character", max_member_name_bytes));
}

/// Fills in how others reach this node, and its name.
void advertise(const ServerOptions& options, const std::string& bind_host, ServerPlan& plan) {
  const bool must_guess = options.advertise.empty() && is_wildcard(plan.bind_ip);
  Address own{must_guess ? outward_ip(plan.bind_ip == "::") : bind_host, {}, {}};
  if (!options.advertise.empty()) own = address_in("--advertise", options.advertise);
  require(!is_wildcard(own.host), "--advertise must be an address that other nodes can dial, not " + own.host);
  // Naming this node's own peer port can only mean that peers should dial it.
  if (!own.peer_port && own.port == plan.peer_port) own.port.reset();

  const std::uint16_t port = own.port.value_or(options.port);
  if (!own.peer_port && port != options.port) {
    own.peer_port = port_above(port, peer_port_offset, "write --advertise HOST:PORT@PEERPORT");
  }
  Config& config = plan.config;
  config.client_address = host_and_port(own.host, port);
  if (plan.peer_port != 0) config.peer_address = host_and_port(own.host, own.peer_port.value_or(plan.peer_port));
  if (plan.http_port != 0) config.http_address = host_and_port(own.host, plan.http_port);
  // A guessed address may change at the next boot, and the name must not.
  const std::string usual_name = must_guess ? host_and_port(machine_name(), port) : config.client_address;
  config.name = options.name.empty() ? usual_name : options.name;
}

}  // namespace

ServerPlan::ServerPlan(const ServerOptions& options) {
  check_options(options);
  const Address bind = address_in("--bind", options.bind);
  require(!bind.port && !bind.peer_port, "--bind takes a host alone: give the port with --port");
  bind_ip = resolve_bind(bind.host);
  require(
      is_loopback(bind_ip) || !options.password.empty(),
      fmt::format("--bind {} reaches beyond loopback, which needs a password: set TALLY_PASSWORD or --password-file",
                  options.bind));

  if (options.password.empty() || !options.cluster_secret.empty()) {
    peer_port = options.peer_port ? *options.peer_port : port_above(options.port, peer_port_offset, "set --peer-port");
  }
  http_port = options.http_port ? *options.http_port : port_above(options.port, http_port_offset, "set --http-port");
  require(options.port != peer_port && options.port != http_port && (peer_port != http_port || peer_port == 0),
          "--port, --peer-port and --http-port must differ");

  advertise(options, bind.host, *this);
  std::ranges::transform(options.join, std::back_inserter(config.seeds), seed_address);
  config.cache_bytes = options.cache_bytes;
  config.password = options.password;
  config.local_key_patterns = options.local_keys;
  config.allow_flush = options.allow_flush;
  config.allow_faults = options.allow_faults;
}

}  // namespace tally
