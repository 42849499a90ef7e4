#include "net/loop.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "net/log.hpp"
#include "net/tls.hpp"
#include "replica/node.hpp"

namespace tally {
namespace {

/// The most that one connection gets to read in a turn.
constexpr std::size_t read_bytes = 256 * kibibyte;
constexpr Millis sweep_interval = 1000;

}  // namespace

Loop::Loop(const ServerOptions& options, const Config& config, Reactor& reactor)
    : options_(options), config_(config), reactor_(reactor), now_(steady_millis()), scratch_(read_bytes) {}

void Loop::admit(const Service& service, std::unique_ptr<Socket> socket, const TlsContext* tls) {
  if (clients_ >= options_.max_clients) {
    log_seldom(LogLevel::Warning, "clients",
               fmt::format("refusing clients: {} are connected, which is the limit (--max-clients)", clients_));
    if (tls == nullptr) socket->write(service.refusal);
    socket->read(scratch_);  // unread input would turn the close into a reset
    return;
  }
  const std::shared_ptr<Connection> connection = service.make_connection();
  connections_.emplace(connection.get(), Entry{connection, true});
  ++clients_;
  if (tls != nullptr) connection->start_tls(tls->session(TlsSession::Role::Server));
  connection->attach(std::move(socket));
}

void Loop::add(const std::shared_ptr<Connection>& connection) {
  connections_.emplace(connection.get(), Entry{connection});
}

void Loop::run(Node& node) {
  node_ = &node;
  while (!reactor_.is_interrupted() && !node.has_left()) {
    now_ = steady_millis();
    const bool sweeps = now_ >= next_sweep_;
    reactor_.poll(due_.empty() && !sweeps ? std::min(node.idle_limit(), next_sweep_ - now_) : 0);
    if (sweeps) sweep();
    node.commit();
    end_turn();
  }
}

void Loop::end_turn() {
  ending_.swap(due_);
  // Resuming one connection can give another output that awaits the next commit, so all deliver first.
  for (Connection* connection : ending_) connection->deliver();
  if (first_read_) turn_durations_.add(std::chrono::steady_clock::now() - *std::exchange(first_read_, std::nullopt));
  for (Connection* connection : ending_) {
    const bool lives = connection->resume();
    account(*connection, lives);
  }
  ending_.clear();
  if (client_bytes_ > options_.client_memory_bytes) shed_memory();
}

void Loop::account(Connection& connection, bool lives) {
  const auto found = connections_.find(&connection);
  Entry& entry = found->second;
  if (entry.is_client) {
    client_bytes_ -= std::exchange(entry.held_bytes, lives ? connection.held_bytes() : 0);
    client_bytes_ += entry.held_bytes;
    clients_ -= lives ? 0 : 1;
  }
  if (!lives) connections_.erase(found);
}

void Loop::shed_memory() {
  while (true) {
    Entry& largest =
        std::ranges::max_element(connections_, {}, [](const auto& pair) { return pair.second.held_bytes; })->second;
    if (client_bytes_ - largest.held_bytes <= options_.client_memory_bytes) return;
    log_seldom(LogLevel::Warning, "client memory",
               fmt::format("dropping the client at {}, which holds {} bytes: clients are past --client-memory",
                           largest.connection->address(), largest.held_bytes));
    client_bytes_ -= std::exchange(largest.held_bytes, 0);
    largest.connection->close("clients hold too much memory");
  }
}

void Loop::sweep() {
  next_sweep_ = now_ + sweep_interval;
  // A tick may make the node dial, which adds a connection.
  std::vector<Connection*> all;
  all.reserve(connections_.size());
  for (const auto& [connection, entry] : connections_) all.push_back(connection);
  for (Connection* connection : all) connection->sweep();
}

}  // namespace tally
