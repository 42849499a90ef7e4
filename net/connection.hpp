#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "crdt/bytes.hpp"
#include "net/socket.hpp"
#include "replica/session.hpp"

namespace tally {

class Loop;
class TlsSession;

/// A buffered and perhaps encrypted byte stream that takes part in the loop's turns. A protocol derives from it and
/// sees only bytes. Nothing reaches the socket before the next Node::commit has returned.
///
/// If the node fails, connections are destroyed after it, with no call of `closed`. So no destructor may use the node.
class Connection : public Socket::Watcher, public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(Loop& loop);
  ~Connection() override;

  /// Asks for `flush` after the next commit, and then for `consume`, even if no input is waiting.
  void wake();
  /// Drops the connection and its unsent bytes. It never calls the node: `closed` follows at the end of the turn.
  void close(std::string_view why);
  /// Bytes passed to `send` that have not left yet.
  [[nodiscard]] std::size_t backlog() const { return output_.size() - sent_; }

 protected:
  /// The socket is connected. A TLS handshake may still be under way.
  virtual void opened() {}
  /// Gets all unused input and returns how much of it was used. Runs when bytes arrive, after `wake`, and when a
  /// backlog has shrunk. `flush` follows after the next commit. To be fair to others, stop early and call `wake`.
  virtual std::size_t consume(std::string_view input) = 0;
  /// The node has committed: pass what it answered to `send`. This one must not call the node.
  virtual void flush() {}
  /// Whether it still has requests to run or to answer, which keeps it open for a while after its input has ended.
  [[nodiscard]] virtual bool is_busy() const { return false; }
  /// About once a second.
  virtual void tick() {}
  /// The last call, at the end of the turn in which the connection was closed or began to finish.
  virtual void closed(std::string_view why) = 0;

  void send(std::string_view bytes);
  /// Empties `bytes`, without a copy where it can.
  void send(Bytes& bytes);
  /// Ignores further input, sends the backlog and closes, in a way that lets the other side read all of it.
  void finish(std::string_view why = "finished");
  /// While paused, input stays in the kernel. The protocol must use this to bound what it leaves unused.
  void pause_input(bool paused) { paused_ = paused; }
  /// Closes the connection unless this is called again, or `clear_deadline`, in time. `why` must be a literal.
  void set_deadline(Millis delay, const char* why);
  void clear_deadline() { deadline_reason_ = nullptr; }
  /// Encrypts all that is sent, and decrypts all that arrives, from now on.
  void start_tls(std::unique_ptr<TlsSession> tls);
  /// A TLS handshake has begun and not ended.
  [[nodiscard]] bool is_handshaking() const;

  [[nodiscard]] bool is_open() const { return state_ == State::Open; }
  [[nodiscard]] Loop& loop() const { return loop_; }
  /// The other side, as "host:port".
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  friend class Loop;
  enum class State { Open, Finishing, Lingering, Closed };

  void attach(std::unique_ptr<Socket> socket);
  void readable() override;
  void writable() override;
  void take(std::string_view arrived);
  void keep(std::string_view unused);
  void close_for_lack_of_memory();
  void decrypt(std::string_view arrived);
  void offer_input();
  void end_input();
  void write_output();
  void schedule();

  // The loop's calls. The first two end a turn, and each runs for all connections before the next does.
  void deliver();
  /// False once the connection can be destroyed.
  bool resume();
  void sweep();
  [[nodiscard]] std::size_t held_bytes() const { return input_.size() - used_ + backlog(); }

  Loop& loop_;
  std::unique_ptr<Socket> socket_;
  std::unique_ptr<TlsSession> tls_;
  std::string address_;
  Bytes input_;
  Bytes output_;
  std::size_t used_ = 0;
  std::size_t sent_ = 0;
  State state_ = State::Open;
  std::string close_reason_;
  Millis attached_at_ = 0;
  Millis deadline_ = 0;
  const char* deadline_reason_ = nullptr;
  /// Set once either side has ended, and moved on by each write.
  Millis farewell_deadline_ = 0;
  bool scheduled_ = false;
  bool woken_ = false;
  bool paused_ = false;
  bool awaiting_input_ = false;
  bool awaiting_room_ = false;
  bool input_ended_ = false;
  bool told_closed_ = false;
};

/// Every session that the server opens is one of these, which is how Host::wake finds the connection.
struct ConnectionSession : Session {
  explicit ConnectionSession(Connection& connection) : owner(connection) {}
  Connection& owner;
};

}  // namespace tally
