// HTTP/1.1 as bytes: the whole of Tally's contact with Beast, which is slow to compile.
#pragma once

#include <memory>

#include "crdt/bytes.hpp"
#include "net/http/message.hpp"

namespace tally::http {

/// Parses one request after another. Each call gets all that has arrived of the request, from its first byte, and
/// throws Problem if it is malformed or too large. The stream is then beyond use.
class Parser {
 public:
  Parser();
  ~Parser();

  /// Whether the head is complete.
  bool read_head(std::string_view input);
  /// Whether the request is complete.
  bool read_body(std::string_view input, std::size_t max_body_bytes);
  [[nodiscard]] bool is_done() const;
  [[nodiscard]] HttpRequest& request() { return request_; }
  /// Returns the size of the request, and makes ready for the next. `request` stays as it is until that one starts.
  std::size_t finish();

 private:
  class Reader;

  HttpRequest request_;
  std::unique_ptr<Reader> reader_;
};

/// Leaves the body out if the request's method asks for that.
void write_response(Bytes& out, const HttpRequest& request, const Response& response);
/// More of the body of a response that streams.
void write_stream_piece(Bytes& out, const HttpRequest& request, std::string_view piece);
std::string_view reason_phrase(Code code);

}  // namespace tally::http
