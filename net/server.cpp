#include "net/server.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>

#include "net/address.hpp"
#include "net/http/service.hpp"
#include "net/log.hpp"
#include "net/loop.hpp"
#include "net/peer_links.hpp"
#include "net/redis_service.hpp"
#include "net/server_host.hpp"
#include "net/server_plan.hpp"
#include "net/tls.hpp"
#include "replica/node.hpp"

namespace tally {
namespace {

/// Kept from clients, so that the journal and peers never find the process out of descriptors.
constexpr std::size_t reserved_descriptors = 256;
constexpr std::size_t strong_secret_bytes = 16;
/// A disk that fails again and again must not make the server spin.
constexpr std::chrono::milliseconds recovery_pause(200);

/// Raises the limit on open files as far as it goes, and returns how many of the wanted clients then fit.
std::size_t make_room_for_clients(std::size_t wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  const std::size_t room = limit.rlim_cur - std::min<std::size_t>(reserved_descriptors, limit.rlim_cur / 2);
  if (room < wanted) {
    log(LogLevel::Warning, fmt::format("the limit of {} open files leaves room for {} clients, not {}: raise ulimit -n",
                                       limit.rlim_cur, room, wanted));
  }
  return std::min(room, wanted);
}

/// What outlasts a failure of the disk. All else is dropped and built again by `serve`.
class Server {
 public:
  explicit Server(const ServerOptions& options) : options_(options), plan_(options) {
    options_.max_clients = make_room_for_clients(options.max_clients);
    if (!options.tls_cert.empty()) client_tls_ = TlsContext::with_certificate(options.tls_cert, options.tls_key);
    if (options.cluster_secret.empty()) return;
    peer_tls_ = TlsContext::with_secret(options.cluster_secret);
    if (options.cluster_secret.size() < strong_secret_bytes) {
      log(LogLevel::Warning, "the cluster secret is short enough to be guessed: make one with 'openssl rand -hex 32'");
    }
  }

  /// Returns true after a clean stop, and false if the disk failed under a running node.
  bool serve() {
    Reactor reactor;
    Loop loop(options_, plan_.config, reactor);
    PeerLinks links(loop, reactor, peer_tls_.get());
    ServerHost host(links);

    listen(reactor, options_.port, "--port", admit_to(loop, redis_service(loop)));
    listen(reactor, plan_.peer_port, "--peer-port", [&](auto socket) { links.accept(std::move(socket)); });
    listen(reactor, plan_.http_port, "--http-port", admit_to(loop, http_service(loop, links.relay())));

    if (!disk_) disk_ = open_directory(options_.dir);
    Node node(plan_.config, *disk_, host);
    log_ready();
    try {
      loop.run(node);
    } catch (const StorageError& error) {
      log(LogLevel::Error, fmt::format("storage failed: {}. Dropping all connections to recover", error.what()));
      return false;
    }
    log(LogLevel::Info, node.has_left() ? "stopping: this node has left the cluster" : "stopping");
    node.stop();
    return true;
  }

 private:
  Reactor::Accepted admit_to(Loop& loop, Service service) const {
    return [&loop, service = std::move(service), tls = client_tls_.get()](std::unique_ptr<Socket> socket) {
      loop.admit(service, std::move(socket), tls);
    };
  }

  void listen(Reactor& reactor, std::uint16_t port, std::string_view option, Reactor::Accepted accepted) const {
    try {
      if (port != 0) reactor.listen(plan_.bind_ip, port, std::move(accepted));
    } catch (const std::system_error& error) {
      const bool is_foreign = error.code() == std::errc::address_not_available;
      throw std::runtime_error(fmt::format("cannot listen on {}: {}. Choose another {}",
                                           host_and_port(plan_.bind_ip, port), error.code().message(),
                                           is_foreign ? "--bind" : option));
    }
  }

  void log_ready() const {
    const Config& config = plan_.config;
    const auto shown = [](const std::string& address, bool encrypted) {
      return address.empty() ? "off" : address + (encrypted ? " (TLS)" : "");
    };
    log(LogLevel::Info, fmt::format("Tally {} is ready as {}: clients {}, peers {}, HTTP {}, data in {}", TALLY_VERSION,
                                    config.name, shown(config.client_address, client_tls_ != nullptr),
                                    shown(config.peer_address, peer_tls_ != nullptr),
                                    shown(config.http_address, client_tls_ != nullptr), options_.dir));
  }

  ServerOptions options_;
  ServerPlan plan_;
  std::unique_ptr<TlsContext> client_tls_;
  std::unique_ptr<TlsContext> peer_tls_;
  std::unique_ptr<Disk> disk_;
};

}  // namespace

void run_server(const ServerOptions& options) {
  set_log_level(options.log_level);
  // A log reader that went away, or a limit on file size, then shows as an error of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  Server server(options);
  while (!server.serve()) std::this_thread::sleep_for(recovery_pause);
  log(LogLevel::Info, "stopped");
}

}  // namespace tally
