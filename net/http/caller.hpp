#pragma once

#include "net/http/route.hpp"

namespace tally::http {

/// An HTTP connection as a client of the command table: it logs in, and runs each request's commands in its session or,
/// through the relay, on another member.
class Caller {
 public:
  Caller(Loop& loop, Relay& relay, Connection& connection) : loop_(loop), relay_(relay), session_(connection) {}

  [[nodiscard]] Session& session() { return session_; }
  /// Throws Problem unless the request has the password. A proxy may send many users' requests on one connection.
  void check_password(const HttpRequest& request);
  /// These two throw Problem. `advance` returns whether the exchange has all its replies; if not, a wake will follow.
  void start(Exchange& exchange);
  bool advance(Exchange& exchange);

 private:
  struct Relayed {
    std::string member;
    bool is_answered = false;
    std::string replies;
    std::string failure;
  };

  void relay_to(std::string_view member, const Exchange& exchange);
  void execute(const std::vector<std::string>& command);
  bool collect_replies(Exchange& exchange);

  Loop& loop_;
  Relay& relay_;
  ConnectionSession session_;
  std::string accepted_authorization_;
  Commands commands_;
  std::size_t started_ = 0;
  bool runs_once_ = false;
  std::vector<std::string_view> words_;
  std::shared_ptr<Relayed> relayed_;
};

}  // namespace tally::http
