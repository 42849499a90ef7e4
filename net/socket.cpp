#include "net/socket.hpp"

#include <netinet/tcp.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>
#include <list>
#include <map>
#include <system_error>
#include <vector>

#include "net/address.hpp"
#include "net/log.hpp"

namespace tally {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
// Naming the executor saves a type-erased copy of it at every wait.
using Executor = asio::io_context::executor_type;
using TcpSocket = asio::basic_stream_socket<tcp, Executor>;

/// Ends a turn even if connections keep arriving.
constexpr int max_callbacks_per_poll = 30'000;
constexpr std::chrono::milliseconds accept_pause(100);
/// A host that vanished is noticed after two minutes.
constexpr int keepalive_idle_seconds = 60;
constexpr int keepalive_interval_seconds = 10;
constexpr int keepalive_probes = 6;

class AsioSocket : public Socket {
 public:
  explicit AsioSocket(TcpSocket socket) : socket_(std::move(socket)) {
    error_code ignored;  // These fail only on a dead connection, which the first read reports.
    socket_.non_blocking(true, ignored);
    socket_.set_option(tcp::no_delay(true), ignored);
    socket_.set_option(TcpSocket::keep_alive(true), ignored);
    set_tcp_option(TCP_KEEPIDLE, keepalive_idle_seconds);
    set_tcp_option(TCP_KEEPINTVL, keepalive_interval_seconds);
    set_tcp_option(TCP_KEEPCNT, keepalive_probes);
  }

  [[nodiscard]] std::string address() const override {
    error_code ignored;
    const tcp::endpoint other = socket_.remote_endpoint(ignored);
    return host_and_port(other.address().to_string(), other.port());
  }

  Transfer read(std::span<char> room) override {
    error_code error;
    const std::size_t bytes = socket_.read_some(asio::buffer(room.data(), room.size()), error);
    return outcome(bytes, error);
  }
  Transfer write(std::string_view bytes) override {
    error_code error;
    const std::size_t written = socket_.write_some(asio::buffer(bytes.data(), bytes.size()), error);
    return outcome(written, error);
  }

  void await_readable(std::shared_ptr<Watcher> watcher) override {
    await(TcpSocket::wait_read, std::move(watcher), &Watcher::readable);
  }
  void await_writable(std::shared_ptr<Watcher> watcher) override {
    await(TcpSocket::wait_write, std::move(watcher), &Watcher::writable);
  }

  void end_output() override {
    error_code ignored;
    socket_.shutdown(TcpSocket::shutdown_send, ignored);
  }

 private:
  static Transfer outcome(std::size_t bytes, const error_code& error) {
    if (!error || error == asio::error::would_block) return {bytes, false, {}};
    if (error == asio::error::eof) return {0, true, {}};
    return {0, false, error.message()};
  }

  void set_tcp_option(int name, int value) {
    ::setsockopt(socket_.native_handle(), IPPROTO_TCP, name, &value, sizeof value);
  }

  void await(TcpSocket::wait_type what, std::shared_ptr<Watcher> watcher, void (Watcher::*then)()) {
    socket_.async_wait(what, [watcher = std::move(watcher), then](const error_code& error) {
      if (error != asio::error::operation_aborted) (*watcher.*then)();
    });
  }

  TcpSocket socket_;
};

class Listener {
 public:
  Listener(asio::io_context& io, const tcp::endpoint& endpoint, Reactor::Accepted accepted)
      : acceptor_(io), pause_(io), accepted_(std::move(accepted)) {
    error_code error;
    acceptor_.open(endpoint.protocol(), error);
    if (!error) acceptor_.set_option(tcp::acceptor::reuse_address(true), error);
    if (!error && endpoint.address().is_v6()) acceptor_.set_option(asio::ip::v6_only(false), error);
    if (!error) acceptor_.bind(endpoint, error);
    if (!error) acceptor_.listen(tcp::acceptor::max_listen_connections, error);
    if (error) throw std::system_error(error.value(), std::generic_category());
    accept();
  }

 private:
  void accept() {
    acceptor_.async_accept([this](const error_code& error, TcpSocket socket) {
      if (error) return accept_later(error);
      accepted_(std::make_unique<AsioSocket>(std::move(socket)));
      accept();
    });
  }

  /// Out of descriptors, trying again at once would spin.
  void accept_later(const error_code& error) {
    log_seldom(LogLevel::Warning, "accept", "cannot accept a connection for now: " + error.message());
    pause_.expires_after(accept_pause);
    pause_.async_wait([this](const error_code& /*error*/) { accept(); });
  }

  asio::basic_socket_acceptor<tcp, Executor> acceptor_;
  asio::steady_timer pause_;
  Reactor::Accepted accepted_;
};

/// Its callbacks hold it weakly, so that dropping it cancels the attempt.
class Dial : public std::enable_shared_from_this<Dial> {
 public:
  Dial(asio::io_context& io, std::size_t turn, Reactor::Dialled dialled)
      : resolver_(io), socket_(io), turn_(turn), dialled_(std::move(dialled)) {}

  void start(const std::string& host, std::uint16_t port) {
    error_code not_numeric;
    const asio::ip::address ip = asio::ip::make_address(host, not_numeric);
    // Lookups share one thread, and an IP address need not queue behind a slow one.
    if (!not_numeric) return connect({tcp::endpoint(ip, port)});
    resolver_.async_resolve(
        host, std::to_string(port), tcp::resolver::numeric_service,
        [weak = weak_from_this()](const error_code& error, const tcp::resolver::results_type& found) {
          const auto self = weak.lock();
          if (self && error) self->dialled_(nullptr, error.message());
          if (self && !error) self->connect({found.begin(), found.end()});
        });
  }

 private:
  void connect(std::vector<tcp::endpoint> endpoints) {
    std::sort(endpoints.begin(), endpoints.end());
    std::ranges::rotate(endpoints, endpoints.begin() + static_cast<std::ptrdiff_t>(turn_ % endpoints.size()));
    endpoints_ = std::move(endpoints);
    try_endpoint(0);
  }

  void try_endpoint(std::size_t index) {
    error_code ignored;
    socket_.close(ignored);
    socket_.async_connect(endpoints_[index], [weak = weak_from_this(), index](const error_code& error) {
      const auto self = weak.lock();
      if (!self) return;
      if (!error) return self->dialled_(std::make_unique<AsioSocket>(std::move(self->socket_)), {});
      if (index + 1 < self->endpoints_.size()) return self->try_endpoint(index + 1);
      self->dialled_(nullptr, error.message());
    });
  }

  asio::ip::basic_resolver<tcp, Executor> resolver_;
  TcpSocket socket_;
  std::size_t turn_;
  std::vector<tcp::endpoint> endpoints_;
  Reactor::Dialled dialled_;
};

}  // namespace

struct Reactor::Parts {
  asio::io_context io{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  asio::signal_set signals{io, SIGTERM, SIGINT};
  bool interrupted = false;
  std::list<Listener> listeners;
  std::map<std::string, std::size_t> dials;
};

Reactor::Reactor() : parts_(std::make_unique<Parts>()) {
  parts_->signals.async_wait([this](const error_code& /*error*/, int /*signal*/) { parts_->interrupted = true; });
}

Reactor::~Reactor() = default;

void Reactor::listen(const std::string& ip, std::uint16_t port, Accepted accepted) {
  parts_->listeners.emplace_back(parts_->io, tcp::endpoint(asio::ip::make_address(ip), port), std::move(accepted));
}

std::shared_ptr<void> Reactor::dial(const std::string& host, std::uint16_t port, Dialled dialled) {
  auto dial = std::make_shared<Dial>(parts_->io, parts_->dials[host_and_port(host, port)]++, std::move(dialled));
  dial->start(host, port);
  return dial;
}

void Reactor::poll(Millis patience) {
  if (patience > 0 && parts_->io.run_one_for(std::chrono::milliseconds(patience)) == 0) return;
  for (int count = 0; count < max_callbacks_per_poll && parts_->io.poll_one() > 0;) ++count;
}

bool Reactor::is_interrupted() const { return parts_->interrupted; }

}  // namespace tally
