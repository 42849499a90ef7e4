#include "replica/commands/table.hpp"

#include <fmt/core.h>

#include <array>

#include "replica/commands/arguments.hpp"
#include "replica/commands/call.hpp"
#include "replica/commands/unsupported.hpp"

namespace tally {
namespace {

class Table {
 public:
  Table() {
    add("likes", {like_commands(), like_query_commands(), import_commands(), export_commands()});
    add("set", {set_commands(), set_algebra_commands()});
    add("string", {string_commands(), counter_commands(), document_commands()});
    add("hash", {hash_commands(), field_counter_commands()});
    add("generic", {key_commands(), copy_commands(), expiry_commands()});
    add("transactions", {transaction_commands(), prefix_commands()});
    add("pubsub", {message_commands()});
    add("connection", {connection_commands(), client_commands()});
    add("server", {introspection_commands(), info_commands()});
    add("cluster", {cluster_commands(), inspect_commands(), receipt_commands()});
    for (const Command& command : rows_) slots_[slot_of(command.name)] = &command;
  }

  [[nodiscard]] Family rows() const { return rows_; }
  [[nodiscard]] const Command* find(std::string_view name) const {
    return name.empty() ? nullptr : slots_[slot_of(name)];
  }

 private:
  void add(std::string_view group, std::initializer_list<Family> families) {
    for (const Family family : families) {
      for (Command command : family) {
        command.group = group;
        command.index = rows_.size();
        rows_.push_back(command);
      }
    }
  }

  /// The slot that holds the name, or else the free one that would. Three letters and the length spread names well.
  [[nodiscard]] std::size_t slot_of(std::string_view name) const {
    const auto letter = [&](std::size_t index) -> std::size_t { return static_cast<unsigned char>(name[index]) | 32U; };
    std::size_t slot = letter(0) * 131 + letter(name.size() / 2) * 37 + letter(name.size() - 1) * 7 + name.size() * 521;
    for (;; ++slot) {
      const Command* command = slots_[slot % slots_.size()];
      if (command == nullptr || is_word(name, command->name)) return slot % slots_.size();
    }
  }

  std::vector<Command> rows_;
  std::array<const Command*, 2048> slots_{};
};

const Table& table() {
  static const Table instance;
  return instance;
}

[[noreturn]] void fail_unknown(Request request) {
  if (const Command* parent = table().find(request[0]); parent != nullptr && !parent->is_subcommand()) {
    throw CommandError(
        fmt::format("ERR unknown subcommand '{}'. Try {} HELP.", excerpt(request[1]), upper_case(parent->name)));
  }
  if (const auto feature = unsupported_feature(request[0])) {
    throw CommandError(fmt::format("ERR unknown command '{}': Tally does not support {}", request[0], *feature));
  }
  std::string quoted;
  for (std::size_t i = 1; i < request.size() && quoted.size() < max_excerpt_bytes; ++i) {
    quoted += fmt::format("'{}' ", excerpt(request[i]).substr(0, max_excerpt_bytes - quoted.size()));
  }
  throw CommandError(
      fmt::format("ERR unknown command '{}', with args beginning with: {}", excerpt(request[0]), quoted));
}

}  // namespace

std::span<const Command> all_commands() { return table().rows(); }

std::vector<const Command*> subcommands_of(const Command& command) {
  const std::string prefix = std::string(command.name) + '|';
  std::vector<const Command*> found;
  for (const Command& row : all_commands()) {
    if (row.name.starts_with(prefix)) found.push_back(&row);
  }
  return found;
}

const Command* find_command(std::string_view name) { return table().find(name); }

const Command* find_command(Request request) {
  const Command* command = table().find(request[0]);
  // Most requests start with a key, which no subcommand does.
  if (command == nullptr || command->keys.first == 1) return command;
  if (command->is_subcommand()) return nullptr;
  if (!command->has(flag::has_subcommands) || request.size() == 1) return command;
  return table().find(fmt::format("{}|{}", command->name, request[1].substr(0, max_excerpt_bytes)));
}

const Command& resolve(Request request) {
  const Command* command = find_command(request);
  if (command == nullptr) fail_unknown(request);
  check_arity(*command, request);
  return *command;
}

void check_arity(const Command& command, Request request) {
  const auto size = static_cast<std::int64_t>(request.size());
  if (command.arity > 0 ? size != command.arity : size < -command.arity) fail_arity(command);
}

void fail_arity(const Command& command) {
  throw CommandError(fmt::format("ERR wrong number of arguments for '{}' command", command.name));
}

std::string usage(const Command& command) {
  std::string text = upper_case(command.name);
  std::ranges::replace(text, '|', ' ');
  return command.syntax.empty() ? text : fmt::format("{} {}", text, command.syntax);
}

void list_subcommands(Call& call) {
  const auto subcommands = subcommands_of(*find_command(call[0]));
  call.reply.array(2 * subcommands.size());
  for (const Command* command : subcommands) {
    call.reply.simple(usage(*command));
    call.reply.simple(fmt::format("    {}", command->summary));
  }
}

}  // namespace tally
