#include "replica/commands/call.hpp"

#include "replica/keyspace.hpp"
#include "replica/replica.hpp"

namespace tally {

Millis Call::now() const { return context.keyspace.now(); }

Name Call::name_in_long_request(std::size_t index) const {
  const bool lists_members = command.members.first != 0 && hashes_.count != 0;
  const Positions list = lists_members ? command.members : command.keys;
  const auto first = static_cast<std::size_t>(list.first);
  const auto step = static_cast<std::size_t>(list.step);
  if (list.last >= 0 || index < first || (index - first) % step != 0) return request[index];
  const std::size_t nth = (index - first) / step;
  if (nth + announced_.size() < announced_count_) return request[index];
  for (; announced_count_ < nth + announced_.size(); ++announced_count_) {
    const std::size_t next = first + announced_count_ * step;
    if (next >= size()) {
      context.keyspace.expect();
      continue;
    }
    const std::uint64_t position = announced_[announced_count_ % announced_.size()] = hash_name(request[next]);
    lists_members ? context.keyspace.expect(hashes_.positions[0], position) : context.keyspace.expect(position);
  }
  return {request[index], announced_[nth % announced_.size()]};
}

void Call::run() {
  CommandStatistics& statistics = context.statistics.commands[command.index];
  const bool timed = statistics.calls++ % CommandStatistics::sampling_interval == 0;
  const std::int64_t started = timed ? context.host.steady_micros() : 0;
  const std::size_t reply_start = session.output.size();
  try {
    if (command.has(flag::writes)) reserve(weight(request));
    command.run(*this);
  } catch (const CommandError& error) {
    session.output.truncate(reply_start);
    reply.error(error.text());
    ++statistics.failed;
  }
  if (timed) statistics.sampled_micros += static_cast<std::uint64_t>(context.host.steady_micros() - started);
}

void Call::reserve(std::size_t bytes) const {
  if (context.cluster.is_leaving()) fail("READONLY This node is leaving the cluster. Write to another member.");
  if (bytes > max_request_bytes) fail("ERR the write exceeds the limit of 256 MiB");
  if (!context.replica.reserve(bytes)) fail("DISKFULL This node's disk is full. Writes resume when there is room.");
}

void Call::wait(Poll poll) {
  session.waiting = true;
  context.waiters.insert_or_assign(client.id, std::move(poll));
}

void check_limits(const Command& command, Request request) {
  if (std::ranges::all_of(request, [](std::string_view argument) { return argument.size() <= max_name_bytes; })) return;
  const auto check_name = [&](std::size_t index) { check_name_size(request[index].size()); };
  command.keys.each(request.size(), check_name);
  command.members.each(request.size(), check_name);
  for (const std::string_view argument : request) check_value_size(argument.size());
}

void check_name_size(std::size_t bytes) {
  if (bytes > max_name_bytes) fail("ERR a key, member or field exceeds the limit of 64 KiB");
}

void check_value_size(std::size_t bytes) {
  if (bytes > max_value_bytes) fail("ERR string exceeds maximum allowed size (64 MiB)");
}

}  // namespace tally
