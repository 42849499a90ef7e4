#include "net/http/service.hpp"

#include <fmt/core.h>

#include "net/http/caller.hpp"
#include "net/http/event_stream.hpp"
#include "net/http/guard.hpp"
#include "net/http/wire.hpp"
#include "net/log.hpp"
#include "replica/commands/arguments.hpp"
#include "replica/node.hpp"

namespace tally::http {
namespace {

/// With this much unsent, a client's further requests wait, and at most this much of them is read ahead.
constexpr std::size_t pipeline_bytes = mebibyte;
/// After this many of one client's requests, the others get their turn.
constexpr unsigned requests_per_turn = 128;
/// Where a body means nothing, a small one is skipped.
constexpr std::size_t max_ignored_body_bytes = 64 * kibibyte;
/// Longer than proxies usually keep an idle connection, so that they are the ones to close it.
constexpr Millis idle_limit = 120'000;

/// What all HTTP connections share.
struct Shared {
  Relay& relay;
  ResponseCounts responses;
  Bytes scratch;
};

class HttpConnection : public Connection {
 public:
  HttpConnection(Loop& loop, Shared& shared) : Connection(loop), shared_(shared), caller_(loop, shared.relay, *this) {}

 private:
  enum class Stage { Idle, Head, Body, Commands, Events };

  void opened() override {
    caller_.session().address = address();
    loop().node().open(caller_.session());
    set_deadline(loop().options().handshake_timeout, "it sent no request in time");
  }

  // A request's bytes stay unused until it is whole, so that they count against --client-memory.
  std::size_t consume(std::string_view input) override {
    std::string_view rest = input;
    unsigned answered = 0;
    while (answered < requests_per_turn && may_answer() && answer_next(rest)) ++answered;
    if (stage_ == Stage::Events) rest = {};
    const bool is_held_up = stage_ == Stage::Idle || stage_ == Stage::Commands;
    has_requests_ = stage_ == Stage::Commands || (is_held_up && !rest.empty());
    pause_input(is_held_up && rest.size() > pipeline_bytes);
    if (answered == requests_per_turn) wake();
    return input.size() - rest.size();
  }

  [[nodiscard]] bool may_answer() const {
    return is_open() && stage_ != Stage::Events && (stage_ != Stage::Idle || backlog() < pipeline_bytes);
  }

  bool answer_next(std::string_view& rest) {
    try {
      if (stage_ == Stage::Idle && !begin(rest)) return false;
      if (stage_ == Stage::Head && !read_head(rest)) return false;
      if (stage_ == Stage::Body && !read_body(rest)) return false;
      if (!caller_.advance(*exchange_)) return false;
      respond(exchange_->route->answer(*exchange_));
    } catch (const Problem& problem) {
      if (stage_ != Stage::Commands) skip_request(rest);
      respond(problem.response());
    }
    return true;
  }

  bool begin(std::string_view& rest) {
    rest.remove_prefix(std::min(rest.find_first_not_of("\r\n"), rest.size()));
    if (rest.empty()) return false;
    stage_ = Stage::Head;
    parser_.request().keep_alive = false;
    set_deadline(loop().options().handshake_timeout, "its request's head took too long");
    return true;
  }

  bool read_head(std::string_view rest) {
    if (!parser_.read_head(rest)) return false;
    HttpRequest& request = parser_.request();
    exchange_.emplace(Exchange{loop(), shared_.responses, request});
    admit(request);
    stage_ = Stage::Body;
    const bool is_waiting = request.is_http11 && is_word(request.headers.find("expect").value_or(""), "100-continue");
    if (is_waiting && !parser_.read_body(rest, max_body_bytes())) send("HTTP/1.1 100 Continue\r\n\r\n");
    return true;
  }

  /// A stranger learns nothing, not even which paths exist.
  void admit(const HttpRequest& request) {
    const auto check = [&] {
      refuse_foreign_pages(request, loop().config());
      if (exchange_->route == nullptr || !exchange_->route->has(Route::is_probe)) caller_.check_password(request);
    };
    try {
      resolve_target(*exchange_);
    } catch (const Problem&) {
      check();
      throw;
    }
    check();
  }

  [[nodiscard]] std::size_t max_body_bytes() const {
    return exchange_->route->has(Route::takes_document) ? max_value_bytes : max_ignored_body_bytes;
  }

  bool read_body(std::string_view& rest) {
    if (!parser_.read_body(rest, max_body_bytes())) {
      await_client();
      return false;
    }
    rest.remove_prefix(parser_.finish());
    stage_ = Stage::Commands;
    clear_deadline();
    caller_.start(*exchange_);
    return true;
  }

  /// The next request cannot be found without reading all of this one.
  void skip_request(std::string_view& rest) {
    if (!parser_.is_done()) parser_.request().keep_alive = false;
    rest.remove_prefix(parser_.finish());
  }

  void respond(const Response& response) {
    HttpRequest& request = parser_.request();
    if (response.streams) request.keep_alive = false;
    ++shared_.responses[response.code];
    write_response(shared_.scratch, request, response);
    send_scratch();
    exchange_.reset();
    std::string().swap(request.body);
    if (response.streams && request.method != "HEAD") {
      stage_ = Stage::Events;
    } else {
      stage_ = Stage::Idle;
      request.keep_alive ? await_client() : finish();
    }
  }

  void send_scratch() {
    send(shared_.scratch.view());
    shared_.scratch.reset(pipeline_bytes);
  }

  void await_client() {
    set_deadline(caller_.session().authenticated ? idle_limit : loop().options().handshake_timeout, "it fell silent");
  }

  void flush() override {
    if (stage_ != Stage::Events) return;
    Bytes& notifications = caller_.session().output;
    write_stream_piece(shared_.scratch, parser_.request(), events_.translate(notifications.view(), backlog()));
    notifications.reset(pipeline_bytes);
    send_scratch();
  }

  [[nodiscard]] bool is_busy() const override { return has_requests_; }

  void tick() override {
    // A slow reader of a large answer is not idle.
    if (std::exchange(last_backlog_, backlog()) != backlog() && stage_ == Stage::Idle) await_client();
    if (stage_ == Stage::Commands) shared_.relay.expire();
    if (stage_ != Stage::Events) return;
    events_.tick();
    wake();
  }

  void closed(std::string_view why) override {
    if (why.starts_with("TLS")) {
      log_seldom(LogLevel::Info, "HTTP TLS", fmt::format("dropped the HTTP client at {}: {}", address(), why));
    }
    loop().node().close(caller_.session());
  }

  Shared& shared_;
  Caller caller_;
  Parser parser_;
  std::optional<Exchange> exchange_;
  EventStream events_;
  Stage stage_ = Stage::Idle;
  bool has_requests_ = false;
  std::size_t last_backlog_ = 0;
};

}  // namespace
}  // namespace tally::http

namespace tally {

Service http_service(Loop& loop, Relay& relay) {
  const auto shared = std::make_shared<http::Shared>(http::Shared{relay, {}, {}});
  const http::Problem crowded{http::Code::Unavailable, "too many clients are connected (--max-clients)"};
  Bytes refusal;
  http::write_response(refusal, {}, crowded.response());
  return {[&loop, shared] { return std::make_shared<http::HttpConnection>(loop, *shared); },
          std::string(refusal.view())};
}

}  // namespace tally
