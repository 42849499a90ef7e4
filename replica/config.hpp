#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "crdt/stamp.hpp"

namespace tally {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

inline constexpr std::size_t max_name_bytes = 64 * kibibyte;
/// Leaves room for the prefixes of hidden keys.
inline constexpr std::size_t max_stored_name_bytes = 2 * max_name_bytes;
inline constexpr std::size_t max_value_bytes = 64 * mebibyte;
inline constexpr std::size_t max_request_bytes = 256 * mebibyte;
/// The changes of one request can take more room than the request.
inline constexpr std::size_t max_frame_bytes = 1024 * mebibyte;
/// Bounds a peer's first frame, which arrives before it is known to be a peer.
inline constexpr std::size_t max_hello_bytes = 4 * kibibyte;

/// Sizes and intervals that users do not set. The simulator shrinks them, so that everything happens within one run.
struct Tuning {
  std::size_t journal_segment_bytes = 16 * mebibyte;
  /// Journal kept for peers that fall behind. Past it they are served from the store.
  std::size_t journal_kept_bytes = 128 * mebibyte;
  /// Journal between checkpoints, which bounds the work of a restart.
  std::size_t checkpoint_journal_bytes = 64 * mebibyte;
  std::size_t block_bytes = 4080;  // fills one LMDB page
  std::size_t transaction_bytes = 2 * mebibyte;
  /// The size of one answer to a pull or a scan.
  std::size_t transfer_bytes = 1 * mebibyte;
  /// Past this backlog a peer gets no more pushes, and pulls at its own pace.
  std::size_t link_backlog_bytes = 8 * mebibyte;
  /// Cells that background work handles between two turns of the event loop.
  std::size_t slice_cells = 1024;
  /// Past this many tombstones, members that cannot be reached are no longer waited for.
  std::uint64_t max_tombstones = 1'000'000;
  Millis gossip_interval = 100;
  Millis heartbeat_interval = 500;
  Millis silence_limit = 2500;
};

struct Config {
  std::string name;
  /// As others reach this node, each "host:port" with IPv6 hosts in brackets. `http_address` may be empty.
  std::string client_address;
  std::string peer_address;
  std::string http_address;
  /// Peer addresses to dial besides those of known members.
  std::vector<std::string> seeds;
  std::size_t cache_bytes = 256 * mebibyte;
  /// Empty if clients need none.
  std::string password;
  std::vector<std::string> local_key_patterns;
  bool allow_flush = false;
  bool allow_faults = false;
  Tuning tuning;
};

}  // namespace tally
