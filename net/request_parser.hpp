// The server's side of the Redis protocol: requests as arrays of bulk strings, or as inline lines.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "replica/config.hpp"
#include "replica/session.hpp"

namespace tally {

inline constexpr std::size_t max_line_bytes = 64 * kibibyte;
inline constexpr std::size_t max_arguments = 16 * mebibyte;
inline constexpr std::size_t max_unauthenticated_arguments = 10;
inline constexpr std::size_t max_unauthenticated_argument_bytes = 16 * kibibyte;

/// What one call of RequestParser::parse found. It points into the input, and one can serve all connections in turn.
class RequestBatch {
 public:
  /// What follows the requests.
  enum class Next {
    Unknown,     ///< The batch is full.
    Incomplete,  ///< Nothing, or part of a request.
    Error,       ///< Bytes that break the protocol or a limit.
    WebRequest,  ///< HTTP, with which a web page could otherwise run commands.
  };

  [[nodiscard]] std::span<const Request> requests() const { return requests_; }
  /// The input that the first `count` requests take up, with any empty requests that follow them.
  [[nodiscard]] std::size_t bytes_of(std::size_t count) const {
    return count < marks_.size() ? marks_[count].offset : end_;
  }
  [[nodiscard]] Next next() const { return next_; }
  /// For Next::Error, what to say after "Protocol error: ".
  [[nodiscard]] const std::string& error() const { return error_; }
  /// Also gives back the memory that a huge request took.
  void clear();

 private:
  friend class RequestParser;

  /// Where a request starts, in the input and among the words.
  struct Mark {
    std::size_t offset;
    std::size_t word;
  };

  std::vector<std::string_view> words_;
  std::vector<Mark> marks_;
  std::vector<Request> requests_;
  /// Quoted inline words, whose bytes are not those of the input.
  std::deque<std::string> unquoted_;
  std::size_t end_ = 0;
  Next next_ = Next::Unknown;
  std::string error_;
};

/// Parses one client's requests. It remembers how far it has checked an incomplete one, so its work is linear.
class RequestParser {
 public:
  /// `input` must start at the first request that has not been run. Before authentication the limits are small and
  /// the batch holds one request at most, as that one may lift them.
  void parse(std::string_view input, bool authenticated, RequestBatch& batch);

 private:
  using Next = RequestBatch::Next;
  class Scan;

  /// Of an incomplete request at the start of the input.
  struct Progress {
    std::size_t checked_bytes = 0;
    std::size_t missing_arguments = 0;
  };

  Progress progress_;
};

}  // namespace tally
