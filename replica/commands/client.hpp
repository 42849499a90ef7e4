#pragma once

#include "replica/commands/call.hpp"

namespace tally {

/// Clients choose which commands to send by this.
inline constexpr std::string_view redis_version = "7.2.4";

/// Fails unless the name can stand as one word in CLIENT LIST.
std::string_view to_client_name(std::string_view name);

}  // namespace tally
