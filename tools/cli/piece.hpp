// In an exported file, each piece (see replica/commands/pieces.hpp) is one line of JSON.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/json.hpp"

namespace tally::cli {

using Piece = std::vector<std::string>;

Json piece_to_json(const Piece& piece);
/// Throws BadRow.
Piece piece_from_json(const Json& row);

}  // namespace tally::cli
