#pragma once

#include "net/loop.hpp"
#include "net/relay.hpp"

namespace tally {

/// The HTTP API, the metrics and the dashboard.
Service http_service(Loop& loop, Relay& relay);

}  // namespace tally
