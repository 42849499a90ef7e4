#include "tools/cli/connection.hpp"

#include <fmt/core.h>

#include <array>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <chrono>

#include "net/address.hpp"

namespace tally::cli {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

class Connection::Socket {
 public:
  Socket(std::string to, const Access& access) : address(std::move(to)), timeout(access.timeout) {
    const Address parts = Address::parse(address);
    connect(parts.host, std::to_string(parts.port.value_or(0)));
    if (access.tls) shake_hands(parts.host, access.tls_authority_file);
  }

  void send(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto wrote = [&](error_code error, std::size_t count) {
        bytes.remove_prefix(count);
        finish(error);
      };
      on_stream([&](auto& stream) { stream.async_write_some(asio::buffer(bytes), wrote); });
      for (busy_ = true; busy_; run_one()) keep_reading();
      if (error_) fail_closed();
    }
  }

  RespValue receive() {
    try {
      for (;; run_one()) {
        if (std::optional<RespValue> reply = replies_.next()) return std::move(*reply);
        if (ended_) fail_closed();
        keep_reading();
      }
    } catch (const Malformed&) {
      throw ConnectionError(
          fmt::format("{} does not answer in the Redis protocol. Is that a node's client port? {}", address, hint()));
    }
  }

  const std::string address;
  double timeout;

 private:
  void connect(const std::string& host, const std::string& port) {
    const auto endpoints = tcp::resolver(io_).resolve(host, port, tcp::resolver::numeric_service, error_);
    if (error_) throw ConnectionError(fmt::format("cannot find {}: {}. Check --node.", address, error_.message()));
    asio::async_connect(socket_, endpoints, [this](error_code error, const tcp::endpoint&) { finish(error); });
    await();
    if (error_ == asio::error::connection_refused) {
      throw NoServer(fmt::format(
          "no server at {}: connection refused. Start one with 'tally serve' or 'tally cluster', or check --node.",
          address));
    }
    if (error_) throw ConnectionError(fmt::format("cannot connect to {}: {}.", address, error_.message()));
    socket_.set_option(tcp::no_delay(true));
  }

  void shake_hands(const std::string& host, const std::string& authority_file) {
    asio::ssl::context context(asio::ssl::context::tls_client);
    context.set_default_verify_paths();
    if (!authority_file.empty() && context.load_verify_file(authority_file, error_)) {
      throw std::runtime_error(fmt::format("cannot read a PEM certificate from --tls-ca {}.", authority_file));
    }
    tls_.emplace(socket_, context);
    tls_->set_verify_mode(asio::ssl::verify_peer);
    SSL* const session = tls_->native_handle();
    SSL_set1_host(session, host.c_str());
    SSL_set_tlsext_host_name(session, host.c_str());
    tls_->async_handshake(asio::ssl::stream_base::client, [this](error_code error) { finish(error); });
    await();
    if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
      throw ConnectionError(
          fmt::format("cannot trust the certificate of {}: {}. Give its issuer in --tls-ca and its name in --node.",
                      address, X509_verify_cert_error_string(verdict)));
    }
    if (error_) {
      throw ConnectionError(fmt::format("no TLS with {}: {}. Does it have --tls-cert?", address, error_.message()));
    }
  }

  void on_stream(const auto& use) { tls_ ? use(*tls_) : use(socket_); }

  void keep_reading() {
    if (ended_ || std::exchange(reading_, true)) return;
    const auto took = [this](error_code error, std::size_t count) {
      reading_ = false;
      ended_ = error.failed();
      heard_ = heard_ || count > 0;
      replies_.feed({buffer_.data(), count});
    };
    on_stream([&](auto& stream) { stream.async_read_some(asio::buffer(buffer_), took); });
  }

  void finish(error_code error) {
    error_ = error;
    busy_ = false;
  }

  void await() {
    for (busy_ = true; busy_;) run_one();
  }

  void run_one() {
    constexpr double for_ever = 1e9;
    const std::chrono::duration<double> limit(timeout > 0 ? std::min(timeout, for_ever) : for_ever);
    io_.restart();
    if (io_.run_one_for(std::chrono::ceil<std::chrono::milliseconds>(limit)) > 0) return;
    throw ConnectionError(
        fmt::format("{} gave no answer in {:.3g} s. Check the node, or raise --timeout.", address, timeout));
  }

  [[nodiscard]] std::string_view hint() const { return tls_ ? "" : "If it uses TLS, pass --tls or --tls-ca."; }

  /// A node that refuses a request outright says why before it hangs up.
  [[noreturn]] void fail_closed() {
    io_.restart();
    io_.poll();
    while (const std::optional<RespValue> reply = replies_.next()) check_reply(*reply);
    throw ConnectionError(fmt::format("{} closed the connection. {}", address, heard_ ? "See its log." : hint()));
  }

  asio::io_context io_{1};
  tcp::socket socket_{io_};
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  RespReader replies_;
  std::array<char, 65536> buffer_;
  error_code error_;
  bool busy_ = false;
  bool reading_ = false;
  bool ended_ = false;
  bool heard_ = false;
};

Connection::Connection(const std::string& address, const Access& access)
    : socket_(std::make_unique<Socket>(address, access)) {
  // With a user name, a node that needs no password accepts any.
  if (!access.password.empty()) call({"AUTH", "default", access.password});
}

Connection::Connection(Connection&&) noexcept = default;
Connection::~Connection() = default;

const std::string& Connection::address() const { return socket_->address; }
void Connection::set_timeout(double seconds) { socket_->timeout = seconds; }
void Connection::send(std::string_view requests) { socket_->send(requests); }
RespValue Connection::receive() { return socket_->receive(); }

RespValue Connection::call(std::span<const std::string_view> words) {
  Bytes request;
  encode_request(request, words);
  send(request.view());
  RespValue reply = receive();
  check_reply(reply);
  return reply;
}

RespValue Connection::call(std::initializer_list<std::string_view> words, std::span<const std::string> more) {
  std::vector<std::string_view> all(words);
  all.insert(all.end(), more.begin(), more.end());
  return call(all);
}

void check_reply(const RespValue& reply) {
  if (!reply.is_error()) return;
  const bool needs_password = reply.text.starts_with("NOAUTH") || reply.text.starts_with("WRONGPASS") ||
                              reply.text.starts_with("ERR Protocol error: unauthenticated");
  throw Refusal(reply.text + (needs_password ? " Give the node's password in TALLY_PASSWORD or --password-file." : ""));
}

bool is_port_free(std::uint16_t port) {
  asio::io_context io;
  try {
    return tcp::acceptor(io, {asio::ip::address_v4::loopback(), port}).is_open();
  } catch (const boost::system::system_error&) {
    return false;
  }
}

std::vector<std::uint16_t> free_ports(std::size_t count) {
  asio::io_context io;
  std::vector<tcp::acceptor> held;
  std::vector<std::uint16_t> ports;
  while (ports.size() < count) {
    held.emplace_back(io, tcp::endpoint(asio::ip::address_v4::loopback(), 0));
    ports.push_back(held.back().local_endpoint().port());
  }
  return ports;
}

}  // namespace tally::cli
