#pragma once

#include "net/loop.hpp"

namespace tally {

/// Serves clients that speak the Redis protocol.
Service redis_service(Loop& loop);

}  // namespace tally
