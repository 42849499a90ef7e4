#pragma once

#include <cstdint>
#include <string_view>

namespace tally {

/// SipHash-2-4 under a fixed key. All nodes keep their data in this order, and nobody can make many names collide.
std::uint64_t hash_name(std::string_view text);

/// The borrowed name of a row or a cell, with its place in the stored order.
struct Name {
  Name() = default;
  Name(std::string_view name) : text(name), position(hash_name(name)) {}  // NOLINT(google-explicit-constructor)
  /// Indexes choose their own order, and a hash that is already known need not be computed again.
  Name(std::string_view name, std::uint64_t place) : text(name), position(place) {}

  bool operator==(const Name& other) const { return position == other.position && text == other.text; }

  std::string_view text;
  std::uint64_t position = 0;
};

/// Rows of different spaces never meet. The numbers are stored.
enum class Space : std::uint8_t {
  Keys,      ///< What users see.
  Receipts,  ///< Replicated like keys but hidden from users: what ONCE remembers.
  // The rest are indexes, which each node derives for itself. Their rows have cells and no head.
  Agenda,
  LikesByTime,
  LikesByUser,
  Last = LikesByUser,
};

constexpr bool is_replicated(Space space) { return space <= Space::Receipts; }

}  // namespace tally
