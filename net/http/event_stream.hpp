#pragma once

#include <string>

#include "net/resp_value.hpp"

namespace tally::http {

/// Turns a session's keyspace notifications into server-sent events. While the reader is far behind, it drops them,
/// and then tells of the gap.
class EventStream {
 public:
  /// Takes whole notifications, and returns what to send, given how many bytes are still unsent.
  std::string translate(std::string_view notifications, std::size_t backlog);
  /// Call once a second. After a long silence, the next `translate` returns a comment, so that proxies keep the stream.
  void tick() { ++silent_seconds_; }

 private:
  RespReader reader_;
  bool has_dropped_ = false;
  unsigned silent_seconds_ = 0;
};

}  // namespace tally::http
