#include "net/http/caller.hpp"

#include <fmt/core.h>
#include <sodium/utils.h>

#include <algorithm>

#include "net/http/guard.hpp"
#include "net/loop.hpp"
#include "replica/node.hpp"

namespace tally::http {
namespace {

constexpr std::size_t kept_reply_bytes = 4 * kibibyte;
constexpr std::size_t max_idempotency_key_bytes = 1024;

void run_once(Commands& commands, std::string_view key) {
  if (key.size() >= 2 && key.starts_with('"') && key.ends_with('"')) key = key.substr(1, key.size() - 2);
  if (key.empty() || key.size() > max_idempotency_key_bytes) {
    throw Problem{Code::BadRequest,
                  fmt::format("the Idempotency-Key must be 1 to {} bytes", max_idempotency_key_bytes)};
  }
  commands.insert(commands.begin(), {"MULTI"});
  commands.push_back({"ONCE", std::string(key), "EXEC"});
}

void take_replies(std::string_view encoded, Exchange& exchange) {
  RespReader reader;
  reader.feed(encoded);
  try {
    while (auto reply = reader.next()) exchange.replies.push_back(std::move(*reply));
  } catch (const Malformed& error) {
    throw Problem{Code::BadGateway, error.what()};
  }
}

void refuse_errors(const std::vector<RespValue>& replies) {
  for (const RespValue& reply : replies) {
    if (reply.is_error()) throw Problem::from_reply(reply.text);
  }
}

}  // namespace

void Caller::check_password(const HttpRequest& request) {
  if (loop_.config().password.empty()) return;
  const std::string_view offered = request.headers.find("authorization").value_or("");
  if (offered.empty()) throw password_needed("the Authorization header is missing");
  if (offered.size() == accepted_authorization_.size() &&
      sodium_memcmp(offered.data(), accepted_authorization_.data(), offered.size()) == 0) {
    return;
  }
  execute({"AUTH", password_in(offered)});
  const bool is_accepted = session_.output.view() == "+OK\r\n";
  session_.output.clear();
  if (!is_accepted) throw password_needed("the password is wrong");
  accepted_authorization_ = offered;
}

void Caller::start(Exchange& exchange) {
  commands_ = exchange.route->commands != nullptr ? exchange.route->commands(exchange) : Commands();
  const auto key = exchange.request.headers.find("idempotency-key");
  runs_once_ = key && exchange.route->has(Route::writes);
  if (runs_once_) run_once(commands_, *key);
  started_ = 0;
  relayed_.reset();
  exchange.replies.reserve(commands_.size());
  const auto member = exchange.query.find("node");
  if (member && member != loop_.config().name) relay_to(*member, exchange);
}

void Caller::relay_to(std::string_view member, const Exchange& exchange) {
  if (!exchange.route->has(Route::is_relayed) || runs_once_) {
    throw Problem{Code::Unprocessable, "this request cannot be passed to another node: send it to that node itself"};
  }
  const std::vector<MemberStatus> members = loop_.node().status().members;
  const auto found = std::ranges::find(members, member, &MemberStatus::name);
  if (found == members.end()) throw Problem{Code::NotFound, fmt::format("no member is named {}", quote(member))};
  relayed_ = std::make_shared<Relayed>(Relayed{found->name, false, {}, {}});
  relay_.ask(found->peer_address, commands_,
             [relayed = relayed_, owner = session_.owner.weak_from_this()](auto replies, auto failure) {
               *relayed = {relayed->member, true, std::string(replies), std::string(failure)};
               if (const auto connection = owner.lock()) connection->wake();
             });
}

// Errors count only after the last command, so that none leaves the session within a transaction.
bool Caller::advance(Exchange& exchange) {
  if (!collect_replies(exchange)) return false;
  refuse_errors(exchange.replies);
  if (runs_once_) {
    exchange.replies = std::exchange(exchange.replies.back().items, {});
    refuse_errors(exchange.replies);
  }
  return true;
}

bool Caller::collect_replies(Exchange& exchange) {
  if (relayed_) {
    if (!relayed_->is_answered) return false;
    take_replies(relayed_->replies, exchange);
    if (exchange.replies.size() == commands_.size()) return true;
    throw Problem{Code::BadGateway, fmt::format("{} did not answer: {}", relayed_->member, relayed_->failure)};
  }
  while (!session_.waiting) {
    if (!session_.output.empty()) {
      Bytes output = std::move(session_.output);
      take_replies(output.view(), exchange);
      output.reset(kept_reply_bytes);
      session_.output = std::move(output);
    }
    if (started_ == commands_.size()) return true;
    // Moved out, so that a large body does not outlast its command.
    execute(std::exchange(commands_[started_++], {}));
  }
  return false;
}

void Caller::execute(const std::vector<std::string>& command) {
  words_.assign(command.begin(), command.end());
  const Request request = words_;
  loop_.node().execute(session_, {&request, 1});
}

}  // namespace tally::http
