#pragma once

#include "replica/peers.hpp"
#include "replica/replica.hpp"

namespace tally {

/// Answers a pull with batches from the journal, whoever wrote them. Call it after the sync.
void serve_pull(Replica& replica, Peers& peers, Peer& peer, const Pull& pull, std::size_t most_bytes);

}  // namespace tally
