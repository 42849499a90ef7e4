#include "net/http/wire.hpp"

#include <fmt/core.h>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/fields.hpp>
#include <boost/beast/http/status.hpp>
#include <ctime>

#include "replica/commands/arguments.hpp"
#include "replica/config.hpp"

namespace tally::http {
namespace {

namespace beast = boost::beast;

/// Room for two names of the greatest length, with every byte escaped.
constexpr std::size_t max_head_bytes = 512 * kibibyte;
constexpr std::size_t max_headers = 100;

const std::string& http_date() {
  static std::time_t shown = 0;
  static std::string text;
  if (const std::time_t now = std::time(nullptr); std::exchange(shown, now) != now) {
    std::tm parts{};
    text.resize(sizeof "Sun, 06 Nov 1994 08:49:37 GMT");
    text.resize(std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", gmtime_r(&now, &parts)));
  }
  return text;
}

/// A request through a proxy may name its host in the target.
void move_authority_to_host(HttpRequest& request) {
  const std::size_t scheme_end = request.target.find("://");
  if (request.target.starts_with('/') || scheme_end == std::string::npos) return;
  const std::string rest = request.target.substr(scheme_end + 3);
  const std::size_t path = std::min(rest.find('/'), rest.size());
  request.headers.emplace(request.headers.begin(), "host", rest.substr(0, path));
  request.target = path == rest.size() ? "/" : rest.substr(path);
}

void check_framing(const HttpRequest& request) {
  const auto host = request.headers.find("host");
  if (host ? host->find(',') != std::string_view::npos : request.is_http11) {
    throw Problem{Code::BadRequest, "the request needs exactly one Host header"};
  }
  const auto coding = request.headers.find("transfer-encoding");
  if (coding && !(request.is_http11 && is_word(*coding, "chunked"))) {
    throw Problem{Code::BadRequest, "the only Transfer-Encoding that is understood is chunked, in HTTP/1.1"};
  }
}

}  // namespace

class Parser::Reader : public beast::http::basic_parser<true> {
 public:
  explicit Reader(HttpRequest& request) : request_(request) {
    header_limit(max_head_bytes);
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  /// Returns whether it got any further.
  bool advance(std::string_view input) {
    beast::error_code error;
    const std::size_t taken = put(boost::asio::const_buffer(input.data() + used, input.size() - used), error);
    used += taken;
    if (!error || error == beast::http::error::need_more || error == beast::http::error::header_limit) return taken > 0;
    throw Problem{Code::BadRequest, "the request is not valid HTTP/1.1: " + error.message()};
  }

  std::size_t used = 0;

 private:
  using Text = beast::string_view;
  using Error = beast::error_code;

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target, int version, Error& /*error*/) override {
    request_.method.assign(method.data(), method.size());
    request_.target.assign(target.data(), target.size());
    request_.is_http11 = version == 11;
    request_.keep_alive = false;
    request_.headers.clear();
  }

  void on_field_impl(beast::http::field /*field*/, Text name, Text value, Error& /*error*/) override {
    if (is_header_done()) return;  // a trailer, which comes after the checks
    Fields& headers = request_.headers;
    if (headers.size() == max_headers) throw Problem{Code::HeadersTooLarge, "the request has over 100 headers"};
    std::string lowered = lower_case(std::string_view(name.data(), name.size()));
    const auto earlier = std::ranges::find(headers, lowered, &Fields::value_type::first);
    std::string& text =
        earlier == headers.end() ? headers.emplace_back(std::move(lowered), "").second : earlier->second.append(", ");
    text.append(value.data(), value.size());
  }

  std::size_t on_body_impl(Text body, Error& /*error*/) override {
    request_.body.append(body.data(), body.size());
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text body, Error& error) override {
    return on_body_impl(body, error);
  }

  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, Error& /*error*/) override {}
  void on_header_impl(Error& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, Error& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  HttpRequest& request_;
};

Parser::Parser() : reader_(std::make_unique<Reader>(request_)) {}

Parser::~Parser() = default;

bool Parser::read_head(std::string_view input) {
  if (reader_->used == 0) request_.method.clear();
  reader_->advance(input.substr(0, max_head_bytes));
  if (reader_->is_header_done()) {
    check_framing(request_);
    move_authority_to_host(request_);
    request_.keep_alive = reader_->keep_alive();
    return true;
  }
  if (input.size() < max_head_bytes) return false;
  if (input.find('\n') >= max_head_bytes) throw Problem{Code::UriTooLong, "the URL exceeds the limit of 512 KiB"};
  throw Problem{Code::HeadersTooLarge, "the URL and the headers exceed the limit of 512 KiB"};
}

bool Parser::read_body(std::string_view input, std::size_t max_body_bytes) {
  const auto check = [&](bool fits) {
    if (fits) return;
    throw Problem{Code::ContentTooLarge, fmt::format("the body exceeds the limit of {} bytes", max_body_bytes)};
  };
  check(reader_->content_length().value_or(0) <= max_body_bytes);
  while (!is_done() && reader_->used < input.size() && reader_->advance(input)) {
    check(request_.body.size() <= max_body_bytes);
  }
  // Chunk headers and trailers are no part of the body, but take memory too.
  check(is_done() || input.size() <= 2 * (max_head_bytes + max_body_bytes));
  return is_done();
}

bool Parser::is_done() const { return reader_->is_done(); }

std::size_t Parser::finish() { return std::exchange(reader_, std::make_unique<Reader>(request_))->used; }

void write_response(Bytes& out, const HttpRequest& request, const Response& response) {
  using beast::http::field;
  const auto text = [](std::string_view view) { return beast::string_view(view.data(), view.size()); };
  beast::http::fields fields;
  fields.insert(field::date, http_date());
  if (!response.type.empty()) {
    fields.insert(field::content_type, text(response.type));
    fields.insert(field::unknown, "X-Content-Type-Options", "nosniff");
  }
  if (response.streams) {
    if (request.is_http11) fields.insert(field::transfer_encoding, "chunked");
  } else if (response.code != Code::NoContent && response.code != Code::NotModified) {
    fields.insert(field::content_length, std::to_string(response.body.size()));
  }
  if (!request.keep_alive || !request.is_http11) {
    fields.insert(field::connection, request.keep_alive ? "keep-alive" : "close");
  }
  for (const auto& [name, value] : response.headers) fields.insert(text(name), value);

  const beast::http::fields::writer head(fields, 11, static_cast<unsigned>(response.code));
  const auto pieces = head.get();
  for (const boost::asio::const_buffer piece : pieces) out.raw({static_cast<const char*>(piece.data()), piece.size()});
  if (request.method == "HEAD") return;
  response.streams ? write_stream_piece(out, request, response.body) : out.raw(response.body);
}

void write_stream_piece(Bytes& out, const HttpRequest& request, std::string_view piece) {
  if (piece.empty() || !request.is_http11) return out.raw(piece);
  out.raw(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
}

std::string_view reason_phrase(Code code) {
  const auto phrase = beast::http::obsolete_reason(static_cast<beast::http::status>(code));
  return {phrase.data(), phrase.size()};
}

}  // namespace tally::http
