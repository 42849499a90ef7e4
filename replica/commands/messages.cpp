#include "replica/commands/call.hpp"
#include "replica/commands/glob.hpp"
#include "replica/commands/table.hpp"

namespace tally {
namespace {

void confirm(Call& call, std::optional<std::string_view> name) {
  call.reply.push(3);
  call.reply.bulk(call.command.name);
  call.reply.bulk_or_null(name);
  call.reply.integer(call.client.subscription_count());
}

template <Channels::Kind kind>
void subscribe(Call& call) {
  for (const std::string_view name : call.request.subspan(1)) check_name_size(name.size());
  for (const std::string_view name : call.request.subspan(1)) {
    call.context.channels.subscribe(call.session, kind, name);
    confirm(call, name);
  }
}

template <Channels::Kind kind>
void unsubscribe(Call& call) {
  std::vector<std::string> names(call.request.begin() + 1, call.request.end());
  if (names.empty()) names.assign(call.client.subscriptions[kind].begin(), call.client.subscriptions[kind].end());
  if (names.empty()) confirm(call, std::nullopt);
  for (const std::string& name : names) {
    call.context.channels.unsubscribe(call.session, kind, name);
    confirm(call, name);
  }
}

void publish(Call& call) {
  check_name_size(call[1].size());
  call.context.publications.send(call[1], call[2]);
  call.reply.integer(call.context.channels.publish(call[1], call[2]));
}

void pubsub_channels(Call& call) {
  if (call.size() > 3) fail_arity(call.command);
  BulkList names;
  for (const auto& [name, subscribers] : call.context.channels.subscriptions(Channels::Channel)) {
    if (call.size() == 2 || glob_matches(call[2], name)) names.add(name);
  }
  names.reply_as_array(call.reply);
}

void pubsub_numsub(Call& call) {
  const auto& channels = call.context.channels.subscriptions(Channels::Channel);
  call.reply.array(2 * (call.size() - 2));
  for (const std::string_view name : call.request.subspan(2)) {
    const auto entry = channels.find(name);
    call.reply.field(name, entry == channels.end() ? 0 : entry->second.size());
  }
}

void pubsub_numpat(Call& call) { call.reply.integer(call.context.channels.subscriptions(Channels::Pattern).size()); }

}  // namespace

Family message_commands() {
  static constexpr Command rows[] = {
      {"subscribe", subscribe<Channels::Channel>, -2, flag::while_subscribed, none, none, "channel [channel ...]",
       "Receives what is published to these channels on any node."},
      {"psubscribe", subscribe<Channels::Pattern>, -2, flag::while_subscribed, none, none, "pattern [pattern ...]",
       "Receives what is published to channels that match."},
      {"unsubscribe", unsubscribe<Channels::Channel>, -1, flag::while_subscribed, none, none, "[channel ...]",
       "Leaves these channels, or all."},
      {"punsubscribe", unsubscribe<Channels::Pattern>, -1, flag::while_subscribed, none, none, "[pattern ...]",
       "Leaves these patterns, or all."},
      {"publish", publish, 3, 0, none, none, "channel message",
       "Sends a message to every linked node, and returns how many received it on this one."},
      {"pubsub", nullptr, -2, flag::has_subcommands, none, none, "subcommand", "Describes this node's subscriptions."},
      {"pubsub|channels", pubsub_channels, -2, 0, none, none, "[pattern]", "Lists the channels with subscribers here."},
      {"pubsub|numsub", pubsub_numsub, -2, 0, none, none, "[channel ...]", "Counts each channel's subscribers here."},
      {"pubsub|numpat", pubsub_numpat, 2, 0, none, none, "", "Counts the patterns with subscribers here."},
      {"pubsub|help", list_subcommands, 2, 0, none, none, "", "Lists the subcommands."},
  };
  return rows;
}

}  // namespace tally
