// What ONCE remembers: per id, a string in Space::Receipts, which replicates and expires like a key.
#pragma once

#include <string_view>

namespace tally {

class Call;

/// Runs the call and keeps its reply, in the same batch as its writes, or gives the reply that is kept under the id.
void run_once(Call& call, std::string_view id);

}  // namespace tally
