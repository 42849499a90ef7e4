#pragma once

#include <unordered_map>

#include "replica/commands/call.hpp"
#include "replica/turns/turns.hpp"

namespace tally {

/// Whether a condition on this key is for the whole cluster to decide.
bool is_cluster_wide(const Config& config, Scope scope, std::string_view key);

/// Keeps conditional requests until it is their turn.
class TurnQueue {
 public:
  /// Gets a request that has waited, with the text of its error reply if it must not run.
  using Resume = FunctionRef<void(Call&, const std::optional<std::string>& refusal)>;

  explicit TurnQueue(Context& context);

  /// Takes a conditional request. False if this node decides it alone; otherwise its session now waits.
  bool hold(Call& call);
  /// The client has left.
  void drop(const Session& session);
  /// Call once per round of the event loop, before the sync.
  void work(Resume resume);
  [[nodiscard]] bool empty() const { return held_.empty(); }

 private:
  struct Held {
    Session* session = nullptr;
    StoredRequest request;
  };

  Context& context_;
  Turns turns_;
  std::unordered_map<TicketId, Held> held_;
};

}  // namespace tally
