// The client's side of the Redis protocol, versions 2 and 3: encoding requests and parsing replies.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "crdt/bytes.hpp"

namespace tally {

struct RespValue {
  enum class Type : std::uint8_t { Null, Status, Error, Text, Integer, Double, Boolean, Array, Map, Set, Push };

  Type type = Type::Null;
  /// Of a status, an error, a text or a double.
  std::string text;
  /// Of an integer or a boolean.
  std::int64_t integer = 0;
  /// A map's keys and values alternate, as they do in version 2.
  std::vector<RespValue> items;

  [[nodiscard]] bool is_null() const { return type == Type::Null; }
  [[nodiscard]] bool is_error() const { return type == Type::Error; }
  [[nodiscard]] bool is_aggregate() const { return type >= Type::Array; }
  bool operator==(const RespValue&) const = default;
};

/// Parses a stream of replies that arrives in arbitrary pieces, in time proportional to its length.
class RespReader {
 public:
  void feed(std::string_view bytes);
  /// The next reply, once all of it has arrived. Throws Malformed, after which the reader is spent.
  std::optional<RespValue> next();

 private:
  struct Unfinished {
    RespValue value;
    std::int64_t missing = 0;
  };

  /// A scalar, or an aggregate's header.
  std::optional<Unfinished> next_element();

  std::string buffer_;
  std::size_t consumed_ = 0;
  std::vector<Unfinished> open_;
};

/// Parses bytes that hold exactly one reply. Throws Malformed.
RespValue parse_reply(std::string_view bytes);

void encode_request(Bytes& out, std::span<const std::string_view> words);
/// For a request that is built piece by piece: the number of words, then each of them.
void encode_word_count(Bytes& out, std::size_t count);
void encode_word(Bytes& out, std::string_view word);

}  // namespace tally
