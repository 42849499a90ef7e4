// The whole of Tally's contact with Asio, which costs too much to compile more than once.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "crdt/stamp.hpp"

namespace tally {

/// A TCP connection that never blocks.
class Socket {
 public:
  class Watcher {
   public:
    virtual ~Watcher() = default;
    virtual void readable() = 0;
    virtual void writable() = 0;
  };

  /// No bytes and no error means "not now".
  struct Transfer {
    std::size_t bytes = 0;
    /// The other side will send no more.
    bool ended = false;
    std::string error;
  };

  /// Closes the connection.
  virtual ~Socket() = default;
  /// The other side, as "host:port".
  [[nodiscard]] virtual std::string address() const = 0;
  virtual Transfer read(std::span<char> room) = 0;
  virtual Transfer write(std::string_view bytes) = 0;
  /// Each calls the watcher once, unless the socket is destroyed first.
  virtual void await_readable(std::shared_ptr<Watcher> watcher) = 0;
  virtual void await_writable(std::shared_ptr<Watcher> watcher) = 0;
  virtual void end_output() = 0;
};

/// Waits for sockets and signals. Every callback runs inside `poll`, and its exceptions leave through it.
class Reactor {
 public:
  using Accepted = std::function<void(std::unique_ptr<Socket>)>;
  /// Gets a socket, or none and the reason.
  using Dialled = std::function<void(std::unique_ptr<Socket>, const std::string& error)>;

  /// Sockets must be destroyed first, but for those that only a waiting callback keeps alive.
  Reactor();
  ~Reactor();

  /// Throws std::system_error.
  void listen(const std::string& ip, std::uint16_t port, Accepted accepted);
  /// Resolves the host and tries its addresses, starting one further at each call. Dropping the result gives up.
  [[nodiscard]] std::shared_ptr<void> dial(const std::string& host, std::uint16_t port, Dialled dialled);
  /// Runs the callbacks that are ready, waiting at most `patience` for the first.
  void poll(Millis patience);
  /// SIGTERM or SIGINT has arrived.
  [[nodiscard]] bool is_interrupted() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tally
