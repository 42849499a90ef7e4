#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "persist/disk.hpp"
#include "replica/config.hpp"
#include "replica/host.hpp"
#include "replica/session.hpp"
#include "replica/status.hpp"

namespace tally {

class Cluster;
class Dispatcher;
class Replica;

/// One member of a cluster, as a state machine on one thread.
///
/// Its owner works in turns: pass in every event that is ready, call `commit`, then send the sessions' output.
/// If any call throws StorageError, the node is spent. Drop its clients unanswered, its links and the node itself, and
/// build a new one on the same disk, which recovers every acknowledged write.
class Node {
 public:
  /// Recovers what the disk holds. The disk and the host outlive the node.
  Node(const Config& config, Disk& disk, Host& host);
  /// Like a crash: it writes nothing, and calls neither the host nor any session.
  ~Node();

  void open(Session& session);
  void close(Session& session);
  /// Runs requests in order and returns how many it took. It stops early once the session is waiting or closing, or
  /// its output is large; offer the rest again later. Passing many at once lets their lookups overlap.
  std::size_t execute(Session& session, std::span<const Request> requests);

  /// A dialled or accepted link is ready for frames.
  void link_opened(LinkId link);
  void link_closed(LinkId link);
  /// Part of a long frame arrived, so the peer is alive.
  void link_progressed(LinkId link);
  /// A malformed frame is logged and ends its link.
  void receive(LinkId link, std::string_view frame);

  /// Ends a turn: does timed work and a slice of background work, syncs the journal, and sends frames.
  void commit();
  /// The longest that the owner may wait before the next turn. 0 while there is background work.
  [[nodiscard]] Millis idle_limit() const;
  /// A clean stop, which makes the next start quick. Only destruction may follow.
  void stop();
  /// TALLY LEAVE has handed over this node's writes, and the process should end.
  [[nodiscard]] bool has_left() const;

  [[nodiscard]] Status status();
  [[nodiscard]] Replica& replica();
  [[nodiscard]] Cluster& cluster();
  [[nodiscard]] Dispatcher& dispatcher();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tally
