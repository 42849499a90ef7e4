#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "net/resp_value.hpp"

namespace tally::cli {

/// The node could not be reached, or stopped answering.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Nothing listens at the address.
class NoServer : public ConnectionError {
 public:
  using ConnectionError::ConnectionError;
};

/// The node answered with an error.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Access {
  std::string password;
  bool tls = false;
  /// Empty to trust the system's authorities.
  std::string tls_authority_file;
  /// The longest silence in seconds, or 0 for no limit.
  double timeout = 5;
};

/// A blocking client of one node. Every method may throw ConnectionError, after which it is spent.
class Connection {
 public:
  Connection(const std::string& address, const Access& access);
  Connection(Connection&&) noexcept;
  ~Connection();

  [[nodiscard]] const std::string& address() const;
  void set_timeout(double seconds);

  /// Sends encoded requests. It takes in replies meanwhile, so that a deep pipeline cannot deadlock.
  void send(std::string_view requests);
  /// The next reply, which may be an error.
  RespValue receive();

  /// Sends one request and awaits its reply. An error reply throws Refusal.
  RespValue call(std::span<const std::string_view> words);
  RespValue call(std::initializer_list<std::string_view> words) { return call({words.begin(), words.size()}); }
  /// The same, for a request that ends in any number of words.
  RespValue call(std::initializer_list<std::string_view> words, std::span<const std::string> more);

 private:
  class Socket;
  std::unique_ptr<Socket> socket_;
};

/// Throws Refusal for an error reply.
void check_reply(const RespValue& reply);

/// Whether a server could listen on this loopback port.
bool is_port_free(std::uint16_t port);
/// Distinct loopback ports that are free at this moment.
std::vector<std::uint16_t> free_ports(std::size_t count);

}  // namespace tally::cli
