#include "tools/cli/piece.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crdt/bytes.hpp"
#include "replica/commands/pieces.hpp"
#include "tools/cli/line_input.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t first_item = 3;

const PieceKind& piece_kind(std::string_view name) {
  const auto* kind = std::ranges::find(piece_kinds, name, &PieceKind::name);
  if (kind == piece_kinds.end()) throw BadRow(fmt::format("unknown type '{}'", name.substr(0, 60)));
  return *kind;
}

std::string millis_of(const Json& time) {
  if (!time.is_number_integer()) throw BadRow("a time must be a whole number of milliseconds");
  return time.dump();
}

const Json& required_field(const Json& row, const char* name) {
  if (!row.contains(name)) throw BadRow(fmt::format(R"(there is no "{}")", name));
  return row[name];
}

void add_items(Piece& piece, const PieceKind& kind, const Json& items) {
  if (kind.type == Type::String) return piece.push_back(bytes_of(items));
  if (!items.is_array() || items.empty()) throw BadRow(fmt::format(R"("{}" must be a list with items)", kind.field));
  for (const Json& item : items) {
    if (kind.words == 1) {
      piece.push_back(bytes_of(item));
      continue;
    }
    if (!item.is_array() || item.size() != 2) throw BadRow(fmt::format(R"("{}" must hold pairs)", kind.field));
    piece.push_back(bytes_of(item[0]));
    piece.push_back(kind.type == Type::Likes ? millis_of(item[1]) : bytes_of(item[1]));
  }
}

}  // namespace

Json piece_to_json(const Piece& piece) {
  const PieceKind& kind = piece_kind(piece.at(1));
  Json row{{"key", json_text(piece[0])}, {"type", kind.name}};
  if (piece.at(2) != no_deadline) row["deadline"] = std::stoll(piece[2]);
  Json& items = row[kind.field];
  for (std::size_t i = first_item; i < piece.size(); ++i) {
    Json name = json_text(piece[i]);
    if (kind.type == Type::String) {
      items = std::move(name);
    } else if (kind.words == 1) {
      items.push_back(std::move(name));
    } else {
      const std::string& second = piece.at(++i);
      items.push_back(Json::array({name, kind.type == Type::Likes ? Json(std::stoll(second)) : json_text(second)}));
    }
  }
  return row;
}

Piece piece_from_json(const Json& row) {
  try {
    const PieceKind& kind = piece_kind(bytes_of(required_field(row, "type")));
    Piece piece{bytes_of(required_field(row, "key")), std::string(kind.name), std::string(no_deadline)};
    if (row.contains("deadline") && !row["deadline"].is_null()) piece[2] = millis_of(row["deadline"]);
    add_items(piece, kind, required_field(row, kind.field));
    return piece;
  } catch (const Malformed& error) {
    throw BadRow(error.what());
  }
}

}  // namespace tally::cli
