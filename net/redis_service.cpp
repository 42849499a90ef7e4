#include "net/redis_service.hpp"

#include <fmt/core.h>

#include "net/log.hpp"
#include "net/request_parser.hpp"
#include "replica/node.hpp"

namespace tally {
namespace {

/// With this much unsent, a client's further requests wait.
constexpr std::size_t reply_backlog_bytes = mebibyte;
/// Many libraries write a whole pipeline before they read, so such requests are buffered and not left in the kernel.
constexpr std::size_t pipeline_bytes = max_request_bytes;
constexpr Millis deadlock_limit = 30'000;
/// Reading on behind a waiting command is how a client's departure is noticed.
constexpr std::size_t read_ahead_bytes = 256 * kibibyte;
constexpr std::size_t subscriber_backlog_bytes = 32 * mebibyte;
/// After running one client's requests for this long, the others get their turn.
constexpr Millis time_slice = 5;

class RedisConnection : public Connection {
 public:
  RedisConnection(Loop& loop, RequestBatch& batch) : Connection(loop), batch_(batch) {}

 private:
  using Next = RequestBatch::Next;

  void opened() override {
    session_.address = address();
    loop().node().open(session_);
    if (!session_.authenticated) set_deadline(loop().options().handshake_timeout, "it did not authenticate in time");
  }

  std::size_t consume(std::string_view input) override {
    std::string_view rest = input;
    has_requests_ = !rest.empty();
    Millis slice_end = 0;
    while (has_requests_ && may_run() && run_batch(rest) && has_requests_) {
      const Millis now = steady_millis();
      if (slice_end == 0) slice_end = now + time_slice;
      if (now > slice_end) break;
    }
    batch_.clear();
    pace(rest.size());
    return input.size() - rest.size();
  }

  [[nodiscard]] bool may_run() const {
    return !session_.waiting && !session_.closing && session_.output.size() + backlog() < reply_backlog_bytes;
  }

  /// Returns whether the node took all that it was offered.
  bool run_batch(std::string_view& rest) {
    parser_.parse(rest, session_.authenticated, batch_);
    const std::span<const Request> requests = batch_.requests();
    const std::size_t taken = requests.empty() ? 0 : loop().node().execute(session_, requests);
    rest.remove_prefix(batch_.bytes_of(taken));
    if (taken < requests.size()) return false;
    // What follows the requests is dealt with when it comes first, so that it waits for their replies.
    has_requests_ = !requests.empty() && !rest.empty();
    if (requests.empty() && batch_.next() != Next::Incomplete) refuse();
    return true;
  }

  void refuse() {
    session_.closing = true;
    if (batch_.next() == Next::Error) return session_.output.raw("-ERR Protocol error: " + batch_.error() + "\r\n");
    log_seldom(LogLevel::Warning, "web request",
               fmt::format("dropped an HTTP request from {} to the Redis port, perhaps made by a web page", address()));
  }

  /// Decides whether to read more while `unused` bytes wait.
  void pace(std::size_t unused) {
    const bool is_not_reading = session_.authenticated && backlog() >= reply_backlog_bytes;
    const bool is_full = has_requests_ && unused > (is_not_reading ? pipeline_bytes : read_ahead_bytes);
    pause_input(is_full);
    if (is_full && is_not_reading) {
      set_deadline(deadlock_limit, "it sent too long a pipeline without reading replies");
    } else if (session_.authenticated) {
      clear_deadline();
    }
    // Otherwise the node, or room in the socket, will wake it.
    if (has_requests_ && may_run()) wake();
  }

  void flush() override {
    if (session_.subscribed && !session_.output.empty() && backlog() > subscriber_backlog_bytes) {
      log_seldom(LogLevel::Warning, "slow subscriber",
                 fmt::format("dropping the subscriber at {}: it is more than {} MiB behind", address(),
                             subscriber_backlog_bytes / mebibyte));
      return close("it fell behind");
    }
    send(session_.output);
    if (session_.closing) finish();
  }

  [[nodiscard]] bool is_busy() const override { return has_requests_ || session_.waiting; }

  void tick() override {
    if (session_.output.empty()) session_.output.reset(0);
  }

  void closed(std::string_view why) override {
    if (why.starts_with("TLS")) {
      log_seldom(LogLevel::Info, "client TLS", fmt::format("dropped the client at {}: {}", address(), why));
    } else {
      log(LogLevel::Debug, fmt::format("the client at {} is gone: {}", address(), why));
    }
    loop().node().close(session_);
  }

  ConnectionSession session_{*this};
  RequestParser parser_;
  RequestBatch& batch_;
  /// The unused input may hold a whole request.
  bool has_requests_ = false;
};

}  // namespace

Service redis_service(Loop& loop) {
  const auto make = [&loop, batch = std::make_shared<RequestBatch>()] {
    return std::make_shared<RedisConnection>(loop, *batch);
  };
  return {make, "-ERR max number of clients reached\r\n"};
}

}  // namespace tally
