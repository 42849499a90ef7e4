#include "replica/commands/turn_queue.hpp"

#include "replica/commands/glob.hpp"
#include "replica/commands/prefixes.hpp"

namespace tally {
namespace {

/// The turn that a request needs. One ticket names all its keys: a ticket for each could deadlock.
class Need {
 public:
  explicit Need(const Call& call) : config_(call.context.config), client_(*call.session.state) {
    const Unwrapped request = unwrap(call.command, call.request);
    if (!request.is_exec()) {
      add(request);
    } else if (client_.transaction && !client_.transaction->spoiled) {
      add_transaction(request);
    }
  }

  [[nodiscard]] bool takes_turn() const { return takes_turn_; }
  TurnKeys take_keys() {
    // Reading one key holds nobody up: whatever it sees of the key is a past state, and a recent one.
    if (!writes_ && keys_.size() == 1) keys_.clear();
    return std::move(keys_);
  }

 private:
  void add(const Unwrapped& request) {
    const bool is_conditional = request.command->is_conditional(client_, request.request);
    const std::size_t first = keys_.size();
    bool is_shared = false;
    request.command->keys.each(request.request.size(), [&](std::size_t index) {
      keys_.push_back(hash_name(request.request[index]));
      is_shared = is_shared || is_cluster_wide(config_, request.scope, request.request[index]);
    });
    has_shared_key_ = has_shared_key_ || is_shared;
    takes_turn_ = takes_turn_ || (is_conditional && is_shared);
    add_prefixes(request, is_shared || keys_.size() == first);
  }

  void add_transaction(const Unwrapped& exec) {
    for (const auto& [key, deadline] : client_.watched) keys_.push_back(hash_name(key));
    takes_turn_ = client_.watches_cluster;
    for (const StoredRequest& queued : client_.transaction->requests) add(unwrap(queued.command(), queued.request()));
    // It will abort whatever the others say.
    if (client_.watch_broken) takes_turn_ = false;
    add_prefixes(exec, takes_turn_ || has_shared_key_ || keys_.empty());
    if (exec.scope == Scope::Local) takes_turn_ = false;
  }

  void add_prefixes(const Unwrapped& request, bool is_shared) {
    writes_ = writes_ || request.writes();
    if (request.once_id) keys_.push_back(~hash_name(*request.once_id));
    const bool is_shared_once = request.once_id && is_shared && request.scope != Scope::Local;
    takes_turn_ = takes_turn_ || request.scope == Scope::Strict || is_shared_once;
  }

  const Config& config_;
  const SessionState& client_;
  TurnKeys keys_;
  bool takes_turn_ = false;
  bool has_shared_key_ = false;
  bool writes_ = false;
};

}  // namespace

bool is_cluster_wide(const Config& config, Scope scope, std::string_view key) {
  if (scope != Scope::Default) return scope == Scope::Strict;
  return std::ranges::none_of(config.local_key_patterns,
                              [&](const std::string& pattern) { return glob_matches(pattern, key); });
}

TurnQueue::TurnQueue(Context& context)
    : context_(context), turns_(context.config, context.replica, context.cluster, context.host) {}

bool TurnQueue::hold(Call& call) {
  if (turns_.is_alone()) return false;
  Need need(call);
  if (!need.takes_turn()) return false;
  call.client.ticket = turns_.open(need.take_keys());
  held_.emplace(call.client.ticket, Held{&call.session, {call.command, call.request}});
  call.session.waiting = true;
  return true;
}

void TurnQueue::drop(const Session& session) {
  if (held_.erase(session.state->ticket) != 0) turns_.withdraw(session.state->ticket);
}

void TurnQueue::work(Resume resume) {
  turns_.work([&](TicketId id, const std::optional<std::string>& refusal) {
    const auto entry = held_.extract(id);
    const auto& [session, stored] = entry.mapped();
    session->waiting = false;
    Call call(context_, *session, stored.command(), stored.request());
    resume(call, refusal);
  });
}

}  // namespace tally
