#include "replica/commands/client.hpp"

#include <fmt/core.h>

#include "replica/commands/table.hpp"

namespace tally {
namespace {

std::string_view to_label(std::string_view text, std::string_view what) {
  if (!std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; })) {
    fail(fmt::format("ERR {} cannot contain spaces, newlines or special characters.", what));
  }
  check_name_size(text.size());
  return text;
}

std::string_view client_flags(const Session& session) {
  if (session.waiting) return "b";
  if (session.state->transaction) return "x";
  return session.subscribed ? "P" : "N";
}

std::string client_line(const Session& session, Millis now) {
  const SessionState& client = *session.state;
  return fmt::format(
      "id={} addr={} name={} age={} idle={} flags={} db=0 sub={} psub={} multi={} watch={} qbuf=0 qbuf-free=0 "
      "argv-mem=0 obl=0 oll=0 omem={} tot-mem=0 cmd={} user=default resp={} lib-name={} lib-ver={}\n",
      client.id, session.address, client.name, (now - client.opened_at) / 1000, (now - client.active_at) / 1000,
      client_flags(session), client.subscriptions[Channels::Channel].size(),
      client.subscriptions[Channels::Pattern].size(),
      client.transaction ? std::ssize(client.transaction->requests) : -1, client.watched.size(), session.output.size(),
      client.last_command != nullptr ? client.last_command->name : "NULL", client.resp3 ? 3 : 2, client.library_name,
      client.library_version);
}

void client_id(Call& call) { call.reply.integer(call.client.id); }

void client_getname(Call& call) { call.client.name.empty() ? call.reply.null() : call.reply.bulk(call.client.name); }

void client_setname(Call& call) {
  call.client.name = to_client_name(call[2]);
  call.reply.ok();
}

void client_setinfo(Call& call) {
  const bool is_name = is_word(call[2], "lib-name");
  if (!is_name && !is_word(call[2], "lib-ver")) fail(fmt::format("ERR Unrecognized option '{}'", excerpt(call[2])));
  (is_name ? call.client.library_name : call.client.library_version) = to_label(call[3], call[2]);
  call.reply.ok();
}

void client_info(Call& call) { call.reply.verbatim(client_line(call.session, call.context.host.steady_time())); }

/// The clients that pass every filter from argument 2 on.
std::vector<Session*> filtered_clients(Call& call) {
  if (call.size() % 2 != 0) fail_syntax();
  std::vector<Session*> clients;
  clients.reserve(call.context.sessions.size());
  for (const auto& [id, session] : call.context.sessions) clients.push_back(session);
  for (std::size_t index = 2; index < call.size(); index += 2) {
    const std::string_view filter = call[index];
    const std::string_view wanted = call[index + 1];
    std::erase_if(clients, [&](const Session* session) {
      if (is_word(filter, "id"))
        return session->state->id != to_count(wanted, 1, "ERR client-id should be greater than 0");
      if (is_word(filter, "addr")) return session->address != wanted;
      if (is_word(filter, "name")) return session->state->name != wanted;
      if (is_word(filter, "type")) return !is_word(wanted, session->subscribed ? "pubsub" : "normal");
      fail_syntax();
    });
  }
  return clients;
}

void client_list(Call& call) {
  const Millis now = call.context.host.steady_time();
  std::string lines;
  for (const Session* session : filtered_clients(call)) lines += client_line(*session, now);
  call.reply.verbatim(lines);
}

void client_kill(Call& call) {
  std::vector<Session*> clients = filtered_clients(call);
  std::erase(clients, &call.session);
  for (Session* session : clients) {
    call.context.waiters.erase(session->state->id);
    call.context.release(*session);
    session->waiting = false;
    session->closing = true;
    call.context.host.wake(*session);
  }
  call.reply.integer(clients.size());
}

}  // namespace

std::string_view to_client_name(std::string_view name) { return to_label(name, "Client names"); }

Family client_commands() {
  static constexpr Command rows[] = {
      {"client", nullptr, -2, flag::has_subcommands, none, none, "subcommand", "Deals with connections."},
      {"client|id", client_id, 2, 0, none, none, "", "Returns the connection's number."},
      {"client|getname", client_getname, 2, 0, none, none, "", "Returns the connection's name."},
      {"client|setname", client_setname, 3, 0, none, none, "name", "Names the connection."},
      {"client|setinfo", client_setinfo, 4, 0, none, none, "LIB-NAME|LIB-VER value", "Records the client's library."},
      {"client|info", client_info, 2, 0, none, none, "", "Describes the connection."},
      {"client|list", client_list, -2, 0, none, none, "[ID id] [ADDR host:port] [NAME name] [TYPE normal|pubsub]",
       "Describes this node's connections."},
      {"client|kill", client_kill, -4, flag::not_in_transaction, none, none,
       "[ID id] [ADDR host:port] [NAME name] [TYPE normal|pubsub]", "Closes the other connections that match."},
      {"client|help", list_subcommands, 2, 0, none, none, "", "Lists the subcommands."},
  };
  return rows;
}

}  // namespace tally
