#include "tools/sim/clients.hpp"

#include <algorithm>

namespace tally::sim {

RespValue Clients::call(std::span<const std::string> command) {
  direct_.output.clear();
  offer(direct_, command);
  if (direct_.waiting) throw Violation(to_text(command) + " waits for other nodes");
  return parse_reply(direct_.output.view());
}

void Clients::send(const std::string& connection, Words command, OnReply on_reply) {
  const auto [entry, is_new] = connections_.try_emplace(connection);
  if (is_new) node_.open(entry->second.session);
  entry->second.queued.push_back(std::move(command));
  entry->second.unanswered.push_back(std::move(on_reply));
}

void Clients::disconnect(const std::string& connection) {
  const auto entry = connections_.extract(connection);
  if (!entry) return;
  node_.close(entry.mapped().session);
  for (const OnReply& on_reply : entry.mapped().unanswered) on_reply({});
}

void Clients::execute() {
  for (auto& [name, connection] : connections_) {
    auto& queued = connection.queued;
    while (!queued.empty() && offer(connection.session, queued.front()) == 1) queued.pop_front();
  }
}

bool Clients::has_ready_commands() const {
  return std::ranges::any_of(connections_, [](const auto& entry) {
    const Connection& connection = entry.second;
    return !connection.queued.empty() && !connection.session.waiting && !connection.session.closing;
  });
}

void Clients::release_replies() {
  std::vector<std::pair<OnReply, RespValue>> answers;
  for (auto& [name, connection] : connections_) {
    if (connection.session.output.empty()) continue;
    connection.reader.feed(connection.session.output.view());
    connection.session.output.clear();
    while (auto reply = connection.reader.next()) {
      if (connection.unanswered.empty()) continue;  // a published message
      answers.emplace_back(std::move(connection.unanswered.front()), std::move(*reply));
      connection.unanswered.pop_front();
    }
  }
  for (auto& [on_reply, reply] : answers) on_reply(std::move(reply));
}

void Clients::abandon() {
  for (const auto& [name, connection] : connections_) {
    for (const OnReply& on_reply : connection.unanswered) on_reply({});
  }
}

std::size_t Clients::offer(Session& session, std::span<const std::string> command) {
  const std::vector<std::string_view> words(command.begin(), command.end());
  const Request request(words);
  return node_.execute(session, {&request, 1});
}

}  // namespace tally::sim
