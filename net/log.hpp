#pragma once

#include <string>
#include <string_view>

#include "replica/host.hpp"

namespace tally {

void set_log_level(LogLevel level);
/// Writes one line to standard error. The message may hold any bytes.
void log(LogLevel level, std::string_view message);
/// For what others can make happen at will: logs at most once a minute for each `topic`, and for few topics.
void log_seldom(LogLevel level, std::string_view topic, std::string_view message);

Millis steady_millis();

}  // namespace tally
