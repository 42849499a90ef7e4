// Two indexes that every node derives from the likes that it holds:
//
//   Space::LikesByTime   a row per key, with a cell per visible like, named for the user
//   Space::LikesByUser   a row per user, with a cell per key where the user has any fact, named for the key
//
// A cell's position puts the newest like first, and a user's hidden facts last. Its value is the zigzag time shown.
// They know nothing of deadlines or of the key's shown type, so readers check the key.
#pragma once

#include "crdt/cell.hpp"
#include "persist/store.hpp"

namespace tally::like_index {

/// Positions from here on belong to unlikes and forever facts.
inline constexpr std::uint64_t hidden_from = ~std::uint64_t{0} << 16;

/// Keeps both indexes in step with a change to a member's cell.
void update(Store& store, Name key, Name user, const Cell& before, const Cell& after);

}  // namespace tally::like_index
