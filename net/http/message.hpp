#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tally::http {

enum class Code : std::uint16_t {
  Ok = 200,
  Created = 201,
  NoContent = 204,
  NotModified = 304,
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  MethodNotAllowed = 405,
  Conflict = 409,
  PreconditionFailed = 412,
  ContentTooLarge = 413,
  UriTooLong = 414,
  Unprocessable = 422,
  HeadersTooLarge = 431,
  BadGateway = 502,
  Unavailable = 503,
  InsufficientStorage = 507,
};

/// Names with values, such as a request's headers or its query.
struct Fields : std::vector<std::pair<std::string, std::string>> {
  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const;
};

struct HttpRequest {
  std::string method;
  /// The path and the query, still encoded.
  std::string target;
  /// Names are in lower case, and a repeated header's values are joined with commas.
  Fields headers;
  std::string body;
  bool is_http11 = true;
  bool keep_alive = false;
};

struct Response {
  Code code = Code::Ok;
  std::string_view type{};
  std::string body{};
  /// The values never hold a user's text.
  std::vector<std::pair<std::string_view, std::string>> headers{};
  /// The body has no end: keyspace notifications follow it.
  bool streams = false;
};

/// Thrown to answer with an error. `detail` names the cause, and may hold any bytes.
struct Problem {
  Code code;
  std::string detail;
  std::vector<std::pair<std::string_view, std::string>> headers{};

  /// What a command's error reply comes to.
  static Problem from_reply(std::string_view error);
  /// As RFC 9457 has it.
  [[nodiscard]] Response response() const;
};

Response json_response(std::string body);
/// A user's text as an error quotes it.
std::string quote(std::string_view text);
/// Takes what comes before the first `separator` off the front, and the separator with it.
std::string_view take_until(std::string_view& text, char separator);

}  // namespace tally::http
