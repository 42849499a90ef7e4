#pragma once

#include <vector>

#include "replica/commands/command.hpp"

namespace tally {

/// A request that outlives the call which brought it: one that is queued, or waits.
class StoredRequest {
 public:
  StoredRequest(const Command& command, Request request) : command_(&command) {
    for (const std::string_view argument : request) bytes_.insert(bytes_.end(), argument.begin(), argument.end());
    arguments_.reserve(request.size());
    const char* next = bytes_.data();
    for (const std::string_view argument : request) {
      arguments_.emplace_back(next, argument.size());
      next += argument.size();
    }
  }
  StoredRequest(const StoredRequest& other) : StoredRequest(other.command(), other.request()) {}
  StoredRequest(StoredRequest&&) noexcept = default;
  StoredRequest& operator=(const StoredRequest&) = delete;
  StoredRequest& operator=(StoredRequest&&) noexcept = default;

  [[nodiscard]] const Command& command() const { return *command_; }
  [[nodiscard]] Request request() const { return arguments_; }

 private:
  const Command* command_;
  std::vector<char> bytes_;
  std::vector<std::string_view> arguments_;
};

}  // namespace tally
