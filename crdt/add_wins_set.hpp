// A member is present while any add of it is live. A remove cancels the adds that it saw, so a concurrent add wins.
#pragma once

#include "crdt/draft.hpp"

namespace tally::add_wins_set {

inline bool contains(const Cell& cell) { return latest(cell, {Kind::Member}) != nullptr; }

/// True if the member is new. A present member is added again, to survive a remove that this node has not seen.
inline bool add(Draft& draft) {
  draft.cancel({Kind::Member});
  draft.add(Kind::Member);
  return !contains(draft.cell());
}

/// True if the member was present.
inline bool remove(Draft& draft) {
  if (!contains(draft.cell())) return false;
  draft.cancel({Kind::Member});
  return true;
}

}  // namespace tally::add_wins_set
