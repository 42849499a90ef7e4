// Strings with entity tags, for HTTP's conditional requests. A tag is a hash of the value, so all nodes give the same.
#include <sodium/crypto_generichash.h>

#include <boost/algorithm/hex.hpp>

#include "crdt/value.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"

namespace tally {
namespace {

std::string entity_tag(std::string_view document) {
  std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
  crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(document.data()), document.size(),
                     nullptr, 0);
  std::string tag = "\"";
  boost::algorithm::hex_lower(hash, std::back_inserter(tag));
  return tag + '"';
}

std::string_view document_in(Call& call, const KeyReader& key) {
  return value::read(key.head(), call.context.scratch).value_or("");
}

/// Whether the key has one of the IFMATCH tags, if there are any, and none of the IFNONEMATCH tags.
bool meets_tags(Call& call, const KeyReader& key, Request options) {
  if (options.size() % 2 != 0) fail_syntax();
  const std::string tag = key.exists() && !options.empty() ? entity_tag(document_in(call, key)) : "";
  bool needs_match = false;
  bool has_wanted = false;
  bool has_unwanted = false;
  for (; !options.empty(); options = options.subspan(2)) {
    const bool is_wanted = is_word(options[0], "ifmatch");
    if (!is_wanted && !is_word(options[0], "ifnonematch")) fail_syntax();
    needs_match |= is_wanted;
    (is_wanted ? has_wanted : has_unwanted) |= key.exists() && (options[1] == "*" || options[1] == tag);
  }
  return has_wanted == needs_match && !has_unwanted;
}

void document_get(Call& call) {
  const TypedReader key(call, 1, Type::String);
  if (!key.exists()) return call.reply.null_array();
  const std::string_view document = document_in(call, key);
  call.reply.array(2);
  call.reply.field(entity_tag(document), document);
}

void document_set(Call& call) {
  TypedWriter key(call, 1, Type::String, Event::Set);
  if (!meets_tags(call, key, call.request.subspan(3))) return call.reply.null_array();
  call.reply.array(2);
  call.reply.field(entity_tag(call[2]), key.exists() ? 0 : 1);
  key.set(call[2]);
}

void document_del(Call& call) {
  TypedWriter key(call, 1, Type::String, Event::Del);
  if (!meets_tags(call, key, call.request.subspan(2))) return call.reply.null();
  call.reply.integer(key.exists());
  if (key.exists()) key.erase();
}

template <std::size_t plain_size>
bool has_tags(const SessionState& /*state*/, Request request) {
  return request.size() > plain_size;
}

}  // namespace

Family document_commands() {
  static constexpr Command rows[] = {
      {"document.get", document_get, 2, flag::reads, at(1), none, "key", "Returns a string's ETag and its value."},
      {"document.set", document_set, -3, flag::writes, at(1), none, "key value [IFMATCH etag]... [IFNONEMATCH etag]...",
       "Sets a string, and returns its ETag and whether it is new. With ETags it is conditional, and nil if they fail; "
       "`*` matches any.",
       has_tags<3>},
      {"document.del", document_del, -2, flag::writes, at(1), none, "key [IFMATCH etag]... [IFNONEMATCH etag]...",
       "Deletes a string, on the same conditions.", has_tags<2>},
  };
  return rows;
}

}  // namespace tally
