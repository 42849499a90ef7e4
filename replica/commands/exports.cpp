#include "crdt/likes.hpp"
#include "crdt/value.hpp"
#include "replica/commands/glob.hpp"
#include "replica/commands/pieces.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"
#include "replica/keyspace.hpp"

namespace tally {
namespace {

/// One page of pieces. Its cursor is a member's position, in 8 bytes, followed by the key to go on with.
class ExportPage {
 public:
  ExportPage(Context& context, std::string_view cursor)
      : context_(context), cells_left_(context.config.tuning.slice_cells) {
    if (cursor == "0") return;
    if (cursor.size() < sizeof(std::uint64_t)) fail("ERR invalid cursor");
    ByteReader reader(cursor);
    first_member_ = reader.fixed<std::uint64_t>();
    first_key_ = Name(reader.rest());
  }

  void fill(std::string_view pattern) {
    for (const std::string& key : list_keys(pattern)) {
      const std::uint64_t from = key == first_key_.text ? first_member_ : 0;
      const std::optional<std::uint64_t> rest = is_full() ? from : add_key(key, from);
      if (rest) return go_on_with(key, *rest);
    }
  }

  void send(Reply& reply) const {
    reply.array(2);
    next_.empty() ? reply.null() : reply.bulk(next_.view());
    reply.array(piece_count_);
    reply.encoded(pieces_.view());
  }

 private:
  [[nodiscard]] bool is_full(std::size_t more_bytes = 0) const {
    return cells_left_ == 0 || pieces_.size() + more_bytes >= mebibyte;
  }

  void go_on_with(std::string_view key, std::uint64_t member) {
    next_.clear();
    next_.fixed(member);
    next_.raw(key);
  }

  std::vector<std::string> list_keys(std::string_view pattern) {
    std::vector<std::string> keys;
    std::size_t seen = 0;
    context_.keyspace.each_row(first_key_.position, [&](Name key, const Summary& /*summary*/, const Cell& /*head*/) {
      if (key.position == first_key_.position && key.text < first_key_.text) return true;
      if (seen++ == cells_left_) {
        go_on_with(key.text, 0);
        return false;
      }
      if (glob_matches(pattern, key.text)) keys.emplace_back(key.text);
      return true;
    });
    return keys;
  }

  /// Returns the position of the first member that did not fit.
  std::optional<std::uint64_t> add_key(const std::string& name, std::uint64_t from) {
    KeyReader key(context_.keyspace, Name(name));
    BulkList items;
    BulkList forever;
    std::optional<std::uint64_t> rest;
    std::optional<std::uint64_t> last;
    key.row().each_cell(from, [&](Name member, const Cell& cell) {
      if (last && last != member.position && is_full(items.encoded().size() + forever.encoded().size())) {
        rest = member.position;
        return false;
      }
      last = member.position;
      cells_left_ -= cells_left_ > 0 ? 1 : 0;
      if (likes::is_forever(cell)) forever.add(member.text);
      if (key.size() > 0 && is_member(key.type(), cell)) add_item(items, key.type(), member, cell);
      return true;
    });
    if (key.type() == Type::String && from == 0) items.add(value::read(key.head(), context_.scratch).value_or(""));
    add_piece(name, Type::None, lifetime::never, forever);
    add_piece(name, key.type(), key.deadline(), items);
    return rest;
  }

  void add_item(BulkList& items, Type type, Name member, const Cell& cell) {
    items.add(member.text);
    if (type == Type::Hash) items.add(value::read(cell, context_.scratch).value_or(""));
    if (type == Type::Likes) items.add(std::to_string(likes::liked_at(cell).value_or(0)));
  }

  void add_piece(std::string_view key, Type type, Millis deadline, const BulkList& items) {
    if (items.size() == 0) return;
    Reply piece(pieces_, false);
    piece.array(3 + items.size());
    piece.bulk(key);
    piece.bulk(piece_kinds.at(static_cast<std::size_t>(type)).name);
    piece.bulk(deadline == lifetime::never ? std::string(no_deadline) : std::to_string(deadline));
    piece.encoded(items.encoded());
    ++piece_count_;
  }

  Context& context_;
  Name first_key_;
  std::uint64_t first_member_ = 0;
  std::size_t cells_left_;
  Bytes pieces_;
  std::size_t piece_count_ = 0;
  Bytes next_;
};

void export_page(Call& call) {
  const bool has_pattern = call.size() == 5 && is_word(call[3], "match");
  if (call.size() != 3 && !has_pattern) fail_syntax();
  ExportPage page(call.context, call[2]);
  page.fill(has_pattern ? call[4] : "*");
  page.send(call.reply);
}

}  // namespace

Family export_commands() {
  static constexpr Command rows[] = {
      {"tally|export", export_page, -3, flag::reads, none, none, "cursor [MATCH pattern]",
       "Returns the next cursor, and a page of all visible data in pieces. The first cursor is 0."},
  };
  return rows;
}

}  // namespace tally
