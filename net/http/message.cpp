#include "net/http/message.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "net/http/json.hpp"
#include "net/http/wire.hpp"
#include "net/printable.hpp"
#include "replica/commands/arguments.hpp"

namespace tally::http {
namespace {

/// By how the error starts. Any other is the request's fault.
constexpr std::pair<std::string_view, Code> codes_of_errors[] = {
    {"UNREACHABLE", Code::Unavailable},      {"TRYAGAIN", Code::Unavailable},
    {"TIMEOUT", Code::Unavailable},          {"READONLY", Code::Unavailable},
    {"DISKFULL", Code::InsufficientStorage}, {"WRONGTYPE", Code::Conflict},
    {"ERR faults are off", Code::Forbidden}, {"ERR this ONCE id", Code::Unprocessable},
    {"ERR no member", Code::NotFound},
};

}  // namespace

std::optional<std::string_view> Fields::find(std::string_view name) const {
  for (const auto& [known, value] : *this) {
    if (known == name) return value;
  }
  return std::nullopt;
}

Problem Problem::from_reply(std::string_view error) {
  constexpr std::string_view aborted = "EXECABORT Transaction discarded because of: ";
  if (error.starts_with(aborted)) error.remove_prefix(aborted.size());
  Problem problem{Code::BadRequest, std::string(error.substr(error.starts_with("ERR ") ? 4 : 0))};
  for (const auto& [start, code] : codes_of_errors) {
    if (error.starts_with(start)) problem.code = code;
  }
  if (problem.code == Code::Unprocessable) problem.detail = "this Idempotency-Key was used for another request";
  return problem;
}

Response Problem::response() const {
  Response response{code, "application/problem+json",
                    fmt::format(R"({{"type":"about:blank","title":"{}","status":{},"detail":{}}})"
                                "\n",
                                reason_phrase(code), static_cast<int>(code), json_name(printable(detail))),
                    headers};
  if (code == Code::Unavailable) response.headers.emplace_back("Retry-After", "1");
  return response;
}

Response json_response(std::string body) {
  body += '\n';
  return {Code::Ok, "application/json", std::move(body)};
}

std::string quote(std::string_view text) {
  return fmt::format("'{}{}'", text.substr(0, max_excerpt_bytes), text.size() > max_excerpt_bytes ? "..." : "");
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace tally::http
