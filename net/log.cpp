#include "net/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <chrono>
#include <map>

#include "net/printable.hpp"

namespace tally {
namespace {

constexpr Millis topic_pause = 60'000;
constexpr std::size_t max_topics = 64;

spdlog::level::level_enum spdlog_level(LogLevel level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("tally", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

}  // namespace

void set_log_level(LogLevel level) { logger().set_level(spdlog_level(level)); }

void log(LogLevel level, std::string_view message) {
  if (!logger().should_log(spdlog_level(level))) return;
  const std::string line = printable(message);
  logger().log(spdlog_level(level), spdlog::string_view_t(line));
}

void log_seldom(LogLevel level, std::string_view topic, std::string_view message) {
  static std::map<std::string, Millis> quiet_until;
  const Millis now = steady_millis();
  std::erase_if(quiet_until, [now](const auto& entry) { return entry.second <= now; });
  const bool is_news = quiet_until.size() < max_topics && quiet_until.emplace(topic, now + topic_pause).second;
  log(is_news ? level : LogLevel::Debug, message);
}

Millis steady_millis() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1); }

}  // namespace tally
