#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "crdt/stamp.hpp"

namespace tally {

struct Session;

/// Names one connection between two nodes. Never 0, and never used twice by one host.
using LinkId = std::uint64_t;
/// One message to a peer. A batch is encoded once and shared by every link.
using Frame = std::shared_ptr<const std::string>;

enum class LogLevel { Debug, Info, Warning, Error };

/// Everything that a node needs from outside, but for its disk. No method may call back into the node.
class Host {
 public:
  virtual ~Host() = default;

  /// May jump either way.
  virtual Millis wall_time() = 0;
  /// Never goes back.
  virtual Millis steady_time() = 0;
  /// For statistics only.
  virtual std::int64_t steady_micros() { return steady_time() * 1000; }
  /// Must not repeat across starts: writer ids come from here.
  virtual std::uint64_t random() = 0;
  /// The message may hold users' text, which the host makes safe to print.
  virtual void log(LogLevel level, std::string_view message) = 0;

  /// Starts connecting. Node::link_opened or Node::link_closed follows. A name is resolved at every call, and
  /// successive calls take turns among its addresses.
  virtual LinkId dial(const std::string& peer_address) = 0;
  /// Frames arrive whole. The node copes if they are lost, repeated or reordered. Unknown links are ignored.
  virtual void send(LinkId link, Frame frame) = 0;
  /// Bytes passed to `send` that have not left yet.
  virtual std::size_t backlog(LinkId link) = 0;
  /// Drops the link, or the attempt to dial it. The node hears no more of it.
  virtual void hang_up(LinkId link) = 0;

  /// The session got output, or stopped waiting, outside a call of Node::execute for it. Once Node::commit has
  /// returned, send its output and offer its remaining requests again.
  virtual void wake(Session& session) = 0;
};

}  // namespace tally
