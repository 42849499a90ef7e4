// A member is present once any add of it has arrived. Only deleting the whole key removes it.
#pragma once

#include "crdt/draft.hpp"

namespace tally::grow_set {

inline bool contains(const Cell& cell) { return latest(cell, {Kind::GrowMember}) != nullptr; }

/// True if the member is new. A present member is added again, to survive a delete that this node has not seen.
inline bool add(Draft& draft) {
  draft.cancel({Kind::GrowMember});
  draft.add(Kind::GrowMember);
  return !contains(draft.cell());
}

}  // namespace tally::grow_set
