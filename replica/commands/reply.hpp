#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string_view>

#include "crdt/bytes.hpp"

namespace tally {

/// Writes replies in RESP2 or RESP3. After a header, write as many items as it names; a map's items are pairs.
class Reply {
 public:
  Reply(Bytes& out, bool resp3) : out_(&out), resp3_(resp3) {}

  [[nodiscard]] bool resp3() const { return resp3_; }

  void ok() { out_->raw("+OK\r\n"); }
  void simple(std::string_view text) { line('+', text); }
  /// The text starts with its code, such as "ERR", and may quote a user.
  void error(std::string_view text) { line('-', text); }
  void integer(std::integral auto number) { header(':', static_cast<std::int64_t>(number)); }
  void bulk(std::string_view text) {
    counted('$', text.size());
    out_->raw(text);
    out_->raw("\r\n");
  }
  void bulk_or_null(std::optional<std::string_view> text) { text ? bulk(*text) : null(); }
  /// Lines for people to read.
  void verbatim(std::string_view text);
  void null() { out_->raw(resp3_ ? "_\r\n" : "$-1\r\n"); }
  void null_array() { out_->raw(resp3_ ? "_\r\n" : "*-1\r\n"); }

  void array(std::size_t count) { counted('*', count); }
  void set(std::size_t count) { counted(resp3_ ? '~' : '*', count); }
  void push(std::size_t count) { counted(resp3_ ? '>' : '*', count); }
  void map(std::size_t pairs) { resp3_ ? counted('%', pairs) : array(2 * pairs); }
  /// One pair of a map.
  void field(std::string_view name, const auto& value) {
    bulk(name);
    if constexpr (std::integral<std::remove_cvref_t<decltype(value)>>) {
      integer(value);
    } else {
      bulk(value);
    }
  }
  /// An array of strings.
  void bulks(const auto& texts) {
    array(texts.size());
    for (const auto& text : texts) bulk(text);
  }
  /// Replies that are already in the protocol.
  void encoded(std::string_view replies) { out_->raw(replies); }

 private:
  static constexpr std::size_t max_header_bytes = 24;

  void line(char type, std::string_view text);
  void counted(char type, std::size_t count) { header(type, static_cast<std::int64_t>(count)); }
  void header(char type, std::int64_t number) {
    char* const start = out_->room(max_header_bytes);
    *start = type;
    char* at = std::to_chars(start + 1, start + max_header_bytes - 2, number).ptr;
    *at++ = '\r';
    *at++ = '\n';
    out_->advance(static_cast<std::size_t>(at - start));
  }

  Bytes* out_;
  bool resp3_;
};

/// Strings for an array whose length is known only at the end.
class BulkList {
 public:
  void add(std::string_view text) {
    Reply(items_, false).bulk(text);
    ++size_;
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view encoded() const { return items_.view(); }
  void reply_as_array(Reply& reply) const {
    reply.array(size_);
    reply.encoded(encoded());
  }

 private:
  Bytes items_;
  std::size_t size_ = 0;
};

}  // namespace tally
