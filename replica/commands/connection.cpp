#include <fmt/core.h>
#include <sodium.h>

#include "replica/commands/client.hpp"
#include "replica/commands/table.hpp"

namespace tally {
namespace {

/// Compares hashes, so that the time says nothing about the password, not even its length.
bool is_password(std::string_view attempt, std::string_view password) {
  const auto hash = [](std::string_view text) {
    std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
    crypto_hash_sha256(digest.data(), reinterpret_cast<const unsigned char*>(text.data()), text.size());
    return digest;
  };
  return sodium_memcmp(hash(attempt).data(), hash(password).data(), crypto_hash_sha256_BYTES) == 0;
}

void log_in(Call& call, std::string_view user, std::string_view attempt) {
  const std::string& password = call.context.config.password;
  if (user != "default" || (!password.empty() && !is_password(attempt, password))) {
    fail("WRONGPASS invalid username-password pair or user is disabled.");
  }
  call.session.authenticated = true;
}

void auth(Call& call) {
  if (call.size() > 3) fail_syntax();
  if (call.size() == 2 && call.context.config.password.empty()) {
    fail(
        "ERR AUTH <password> called without any password configured for the default user. Are you sure your "
        "configuration is correct?");
  }
  log_in(call, call.size() == 3 ? call[1] : "default", call.request.back());
  call.reply.ok();
}

// Some clients read the RESP2 form by position.
void describe_connection(Call& call) {
  Reply& reply = call.reply = Reply(call.session.output, call.client.resp3);
  reply.map(7);
  reply.field("server", "redis");
  reply.field("version", redis_version);
  reply.field("proto", call.client.resp3 ? 3 : 2);
  reply.field("id", call.client.id);
  reply.field("mode", "standalone");
  reply.field("role", "master");
  reply.bulk("modules");
  reply.array(0);
}

void hello(Call& call) {
  std::int64_t protocol = call.client.resp3 ? 3 : 2;
  if (call.size() > 1) protocol = to_integer(call[1], "ERR Protocol version is not an integer or out of range");
  if (protocol != 2 && protocol != 3) fail("NOPROTO unsupported protocol version");
  Request credentials;
  std::optional<std::string_view> name;
  for (std::size_t index = 2; index < call.size(); ++index) {
    if (is_word(call[index], "auth") && index + 2 < call.size()) {
      credentials = call.request.subspan(index + 1, 2);
      index += 2;
    } else if (is_word(call[index], "setname") && index + 1 < call.size()) {
      name = to_client_name(call[++index]);
    } else {
      fail(fmt::format("ERR Syntax error in HELLO option '{}'", excerpt(call[index])));
    }
  }
  if (!credentials.empty()) log_in(call, credentials[0], credentials[1]);
  if (!call.session.authenticated) {
    fail(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> "
        "<pass> option can be used to authenticate the client and select the RESP protocol version at the same time");
  }
  if (name) call.client.name = *name;
  call.client.resp3 = protocol == 3;
  describe_connection(call);
}

void ping(Call& call) {
  if (call.size() > 2) fail_arity(call.command);
  if (call.session.subscribed && !call.client.resp3) {
    return call.reply.bulks(std::array<std::string_view, 2>{"pong", call.size() == 2 ? call[1] : ""});
  }
  call.size() == 2 ? call.reply.bulk(call[1]) : call.reply.simple("PONG");
}

void echo(Call& call) { call.reply.bulk(call[1]); }

void select_database(Call& call) {
  check_database(call[1]);
  call.reply.ok();
}

void quit(Call& call) {
  call.reply.ok();
  call.session.closing = true;
}

void reset(Call& call) {
  call.context.release(call.session);
  call.client.resp3 = false;
  call.client.name.clear();
  call.session.authenticated = call.context.config.password.empty();
  call.reply.simple("RESET");
}

void acknowledge(Call& call) { call.reply.ok(); }

}  // namespace

Family connection_commands() {
  constexpr unsigned any_time = flag::before_auth | flag::while_subscribed | flag::never_queued;
  static constexpr Command rows[] = {
      {"ping", ping, -1, flag::while_subscribed, none, none, "[message]", "Returns PONG, or the message."},
      {"echo", echo, 2, 0, none, none, "message", "Returns the message."},
      {"hello", hello, -1, flag::before_auth, none, none, "[2|3 [AUTH default password] [SETNAME name]]",
       "Chooses the protocol and describes the connection."},
      {"auth", auth, -2, flag::before_auth, none, none, "[default] password", "Logs in."},
      {"select", select_database, 2, 0, none, none, "0", "Selects the only database."},
      {"quit", quit, -1, any_time, none, none, "", "Closes the connection."},
      {"reset", reset, 1, any_time, none, none, "", "Makes the connection as it was when new."},
      {"readonly", acknowledge, 1, 0, none, none, "", "Changes nothing: every node takes reads and writes."},
      {"readwrite", acknowledge, 1, 0, none, none, "", "Changes nothing either."},
  };
  return rows;
}

}  // namespace tally
