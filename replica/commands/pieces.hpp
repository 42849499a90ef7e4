// A piece is a key, or part of a large one, as the words "key type deadline item...".
// TALLY EXPORT gives pieces, and TALLY IMPORT takes them.
#pragma once

#include <array>
#include <string_view>

#include "replica/event.hpp"
#include "replica/summary.hpp"

namespace tally {

struct PieceKind {
  std::string_view name;
  /// Type::None stands for forever tombstones, which any key may hold beside its data.
  Type type;
  /// Per item: a like has its time, and a field its value.
  std::size_t words;
  Event event;
  /// Holds the items in an exported file.
  const char* field;
};

/// In the order of Type.
inline constexpr std::array<PieceKind, 6> piece_kinds{{
    {"likes", Type::Likes, 2, Event::Like, "likes"},
    {"gset", Type::GrowSet, 1, Event::GSAdd, "members"},
    {"set", Type::Set, 1, Event::SAdd, "members"},
    {"hash", Type::Hash, 2, Event::HSet, "fields"},
    {"string", Type::String, 1, Event::Set, "value"},
    {"forever", Type::None, 1, Event::UnlikeForever, "users"},
}};

inline constexpr std::string_view no_deadline = "never";

}  // namespace tally
