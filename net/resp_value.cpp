#include "net/resp_value.hpp"

#include <charconv>

namespace tally {
namespace {

using Type = RespValue::Type;

constexpr std::string_view line_end = "\r\n";
constexpr std::string_view type_marks = "+-:,#_($=!*%~>";
constexpr std::size_t max_depth = 64;
constexpr std::size_t max_reply_line_bytes = std::size_t{1} << 20;
constexpr std::int64_t max_length = std::int64_t{1} << 40;
/// The "txt:" before a verbatim string.
constexpr std::size_t format_bytes = 4;

std::int64_t parse_integer(std::string_view digits) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end()) throw Malformed("a reply holds an invalid number");
  return number;
}

/// -1 stands for null.
std::int64_t parse_length(std::string_view digits) {
  const std::int64_t length = parse_integer(digits);
  if (length < -1 || length > max_length) throw Malformed("a reply holds an invalid length");
  return length;
}

Type type_of(char mark) {
  switch (mark) {
    case '+':
      return Type::Status;
    case '-':
    case '!':
      return Type::Error;
    case ':':
      return Type::Integer;
    case ',':
    case '(':
      return Type::Double;
    case '#':
      return Type::Boolean;
    case '_':
      return Type::Null;
    case '*':
      return Type::Array;
    case '%':
      return Type::Map;
    case '~':
      return Type::Set;
    case '>':
      return Type::Push;
    default:
      return Type::Text;
  }
}

void encode_header(Bytes& out, char mark, std::size_t number) {
  constexpr std::size_t max_digits = 20;
  char* const start = out.room(1 + max_digits);
  *start = mark;
  out.advance(static_cast<std::size_t>(std::to_chars(start + 1, start + 1 + max_digits, number).ptr - start));
  out.raw(line_end);
}

}  // namespace

void RespReader::feed(std::string_view bytes) {
  if (consumed_ >= buffer_.size() / 2) buffer_.erase(0, std::exchange(consumed_, 0));
  buffer_.append(bytes);
}

std::optional<RespReader::Unfinished> RespReader::next_element() {
  const std::string_view input = std::string_view(buffer_).substr(consumed_);
  if (input.empty()) return std::nullopt;
  const char mark = input.front();
  if (type_marks.find(mark) == std::string_view::npos) throw Malformed("a reply does not follow the Redis protocol");
  const std::size_t line_bytes = input.find(line_end);
  if (line_bytes == std::string_view::npos) {
    if (input.size() > max_reply_line_bytes) throw Malformed("a reply holds an endless line");
    return std::nullopt;
  }
  const std::string_view line = input.substr(1, line_bytes - 1);
  std::size_t used = line_bytes + line_end.size();

  Unfinished element;
  RespValue& value = element.value;
  value.type = type_of(mark);
  if (value.type == Type::Integer) {
    value.integer = parse_integer(line);
  } else if (value.type == Type::Boolean) {
    value.integer = line == "t" ? 1 : 0;
  } else if (value.type != Type::Text && mark != '!' && !value.is_aggregate()) {
    value.text = line;
  } else if (const std::int64_t length = parse_length(line); length < 0) {
    value.type = Type::Null;
  } else if (value.is_aggregate()) {
    element.missing = value.type == Type::Map ? 2 * length : length;
  } else {
    const auto bytes = static_cast<std::size_t>(length);
    if (input.size() < used + bytes + line_end.size()) return std::nullopt;
    if (input.substr(used + bytes, line_end.size()) != line_end) throw Malformed("a reply's text overruns its length");
    value.text = input.substr(used, bytes).substr(mark == '=' ? std::min(bytes, format_bytes) : 0);
    used += bytes + line_end.size();
  }
  consumed_ += used;
  return element;
}

std::optional<RespValue> RespReader::next() {
  while (std::optional<Unfinished> element = next_element()) {
    if (open_.size() == max_depth) throw Malformed("a reply is nested too deeply");
    open_.push_back(std::move(*element));
    while (open_.back().missing == 0) {
      RespValue whole = std::move(open_.back().value);
      open_.pop_back();
      if (open_.empty()) return whole;
      open_.back().value.items.push_back(std::move(whole));
      --open_.back().missing;
    }
  }
  return std::nullopt;
}

RespValue parse_reply(std::string_view bytes) {
  RespReader reader;
  reader.feed(bytes);
  std::optional<RespValue> reply = reader.next();
  if (!reply || reader.next()) throw Malformed("expected exactly one reply");
  return std::move(*reply);
}

void encode_word_count(Bytes& out, std::size_t count) { encode_header(out, '*', count); }

void encode_word(Bytes& out, std::string_view word) {
  encode_header(out, '$', word.size());
  out.raw(word);
  out.raw(line_end);
}

void encode_request(Bytes& out, std::span<const std::string_view> words) {
  encode_word_count(out, words.size());
  for (const std::string_view word : words) encode_word(out, word);
}

}  // namespace tally
