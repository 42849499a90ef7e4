#include "net/http/event_stream.hpp"

#include <fmt/core.h>

#include "net/http/json.hpp"
#include "net/http/route.hpp"
#include "replica/config.hpp"

namespace tally::http {
namespace {

constexpr std::string_view notification_channel = "__keyspace@0__:";
constexpr std::string_view gap_event = "data: {\"event\":\"gap\"}\n\n";
constexpr std::size_t max_event_backlog_bytes = 4 * mebibyte;
constexpr unsigned max_silent_seconds = 15;

std::string event_text(const RespValue& notification) {
  const std::string& event = notification.items.at(3).text;
  if (event == "gap" || event == "flush") return fmt::format("data: {{\"event\":\"{}\"}}\n\n", event);
  const std::string_view key = std::string_view(notification.items[2].text).substr(notification_channel.size());
  return fmt::format("data: {{\"event\":\"{}\",\"key\":{}}}\n\n", event, json_name(key));
}

Commands follow_keys(Exchange& exchange) {
  return {{"PSUBSCRIBE", std::string(notification_channel).append(exchange.query.find("pattern").value_or("*"))}};
}

/// The id makes a browser say so when it comes back, and nothing is kept for it meanwhile.
Response open_stream(Exchange& exchange) {
  Response response{Code::Ok, "text/event-stream", "id: live\nretry: 1000\n\n"};
  if (exchange.request.headers.find("last-event-id")) response.body += gap_event;
  response.headers = {{"Cache-Control", "no-store"}, {"X-Accel-Buffering", "no"}};
  response.streams = true;
  return response;
}

}  // namespace

std::string EventStream::translate(std::string_view notifications, std::size_t backlog) {
  if (has_dropped_ && backlog > 0) return {};
  std::string events(std::exchange(has_dropped_, false) ? gap_event : "");
  reader_.feed(notifications);
  while (const auto notification = reader_.next()) {
    has_dropped_ = backlog + events.size() > max_event_backlog_bytes;
    if (has_dropped_) break;
    events += event_text(*notification);
  }
  reader_ = {};
  if (events.empty() && backlog == 0 && silent_seconds_ >= max_silent_seconds) events = ":\n\n";
  if (!events.empty()) silent_seconds_ = 0;
  return events;
}

std::span<const Route> event_routes() {
  static constexpr Route rows[] = {{"GET", "/v1/events", follow_keys, open_stream}};
  return rows;
}

}  // namespace tally::http
