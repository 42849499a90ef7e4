#pragma once

#include <algorithm>
#include <exception>
#include <span>
#include <string>
#include <string_view>

#include "replica/session.hpp"

namespace tally {

class Call;

/// Becomes the command's whole reply. The text starts with its code, such as "ERR". Throw it before the first write.
class CommandError : public std::exception {
 public:
  explicit CommandError(std::string text) : text_(std::move(text)) {}
  [[nodiscard]] const char* what() const noexcept override { return text_.c_str(); }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// Which arguments play some part. The command's name is argument 0, and a negative `last` counts from the end.
struct Positions {
  int first = 0;
  int last = 0;
  int step = 0;

  /// Calls `visit(index)` for each, in a request of this size.
  void each(std::size_t size, const auto& visit) const {
    const int count = static_cast<int>(size);
    const int end = last < 0 ? count + last : std::min(last, count - 1);
    for (int index = first; first != 0 && index <= end; index += step) visit(static_cast<std::size_t>(index));
  }
};

inline constexpr Positions none{};
constexpr Positions at(int index) { return {index, index, 1}; }
constexpr Positions from(int index, int step = 1) { return {index, -1, step}; }

namespace flag {
inline constexpr unsigned reads = 1U << 0;
inline constexpr unsigned writes = 1U << 1;
inline constexpr unsigned before_auth = 1U << 2;
/// Allowed on a RESP2 connection that has subscriptions.
inline constexpr unsigned while_subscribed = 1U << 3;
/// Runs at once after MULTI.
inline constexpr unsigned never_queued = 1U << 4;
inline constexpr unsigned not_in_transaction = 1U << 5;
/// Its first argument names another row, such as "client|id".
inline constexpr unsigned has_subcommands = 1U << 6;
/// It stands before another command: see prefixes.hpp.
inline constexpr unsigned prefix = 1U << 7;
}  // namespace flag

/// Who decides a request's conditions, by its prefix. By default that follows from its command and its keys.
enum class Scope : std::uint8_t { Default, Strict, Local };

/// Says whether a request's effect depends on a condition that two nodes must not both meet.
using Condition = bool (*)(const SessionState&, Request);
constexpr bool always(const SessionState& /*state*/, Request /*request*/) { return true; }

/// One row of the command table.
struct Command {
  /// In lower case.
  std::string_view name;
  void (*run)(Call&) = nullptr;
  /// The size of a request, or minus its least size.
  int arity = 0;
  unsigned flags = 0;
  Positions keys;
  /// Members, fields and users.
  Positions members;
  std::string_view syntax;
  std::string_view summary;
  Condition condition = nullptr;
  /// The table fills in these two.
  std::string_view group = {};
  std::size_t index = 0;

  [[nodiscard]] bool has(unsigned flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool is_subcommand() const { return name.find('|') != std::string_view::npos; }
  [[nodiscard]] bool is_conditional(const SessionState& state, Request request) const {
    return condition != nullptr && condition(state, request);
  }
};

using Family = std::span<const Command>;

}  // namespace tally
