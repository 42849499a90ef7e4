#include "tools/cli/piece.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "crdt/bytes.hpp"
#include "tools/cli/line_input.hpp"

namespace tally::cli {
namespace {

enum class Shape { Value, Names, NamesAndValues, NamesAndTimes };

struct PieceType {
  std::string_view name;
  const char* field;
  Shape shape;
};

constexpr std::array<PieceType, 6> piece_types{{
    {"string", "value", Shape::Value},
    {"hash", "fields", Shape::NamesAndValues},
    {"set", "members", Shape::Names},
    {"gset", "members", Shape::Names},
    {"likes", "likes", Shape::NamesAndTimes},
    {"forever", "users", Shape::Names},
}};
constexpr std::size_t first_item = 3;
constexpr std::string_view no_deadline = "never";

const PieceType& piece_type(std::string_view name) {
  const auto* type = std::ranges::find(piece_types, name, &PieceType::name);
  if (type == piece_types.end()) throw BadRow(fmt::format("unknown type '{}'", name.substr(0, 60)));
  return *type;
}

std::string millis_of(const Json& time) {
  if (!time.is_number_integer()) throw BadRow("a time must be a whole number of milliseconds");
  return time.dump();
}

const Json& required_field(const Json& row, const char* name) {
  if (!row.contains(name)) throw BadRow(fmt::format(R"(there is no "{}")", name));
  return row[name];
}

void add_items(Piece& piece, const PieceType& type, const Json& items) {
  if (type.shape == Shape::Value) return piece.push_back(bytes_of(items));
  if (!items.is_array() || items.empty()) throw BadRow(fmt::format(R"("{}" must be a list with items)", type.field));
  for (const Json& item : items) {
    if (type.shape == Shape::Names) {
      piece.push_back(bytes_of(item));
      continue;
    }
    if (!item.is_array() || item.size() != 2) throw BadRow(fmt::format(R"("{}" must hold pairs)", type.field));
    piece.push_back(bytes_of(item[0]));
    piece.push_back(type.shape == Shape::NamesAndTimes ? millis_of(item[1]) : bytes_of(item[1]));
  }
}

}  // namespace

Json piece_to_json(const Piece& piece) {
  const PieceType& type = piece_type(piece.at(1));
  Json row{{"key", json_text(piece[0])}, {"type", type.name}};
  if (piece.at(2) != no_deadline) row["deadline"] = std::stoll(piece[2]);
  Json& items = row[type.field];
  for (std::size_t i = first_item; i < piece.size(); ++i) {
    Json name = json_text(piece[i]);
    if (type.shape == Shape::Value) {
      items = std::move(name);
    } else if (type.shape == Shape::Names) {
      items.push_back(std::move(name));
    } else {
      const std::string& second = piece.at(++i);
      items.push_back(
          Json::array({name, type.shape == Shape::NamesAndTimes ? Json(std::stoll(second)) : json_text(second)}));
    }
  }
  return row;
}

Piece piece_from_json(const Json& row) {
  try {
    const PieceType& type = piece_type(bytes_of(required_field(row, "type")));
    Piece piece{bytes_of(required_field(row, "key")), std::string(type.name), std::string(no_deadline)};
    if (row.contains("deadline") && !row["deadline"].is_null()) piece[2] = millis_of(row["deadline"]);
    add_items(piece, type, required_field(row, type.field));
    return piece;
  } catch (const Malformed& error) {
    throw BadRow(error.what());
  }
}

}  // namespace tally::cli
