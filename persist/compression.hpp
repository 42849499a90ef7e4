#pragma once

#include <string_view>

#include "crdt/bytes.hpp"

namespace tally {

/// packed := varint(0) plain | varint(size of plain) lz4-block
void pack(std::string_view plain, Bytes& out);

/// The result points into `packed` or `scratch`. Throws Malformed, before allocating, if the size cannot be right.
std::string_view unpack(std::string_view packed, Bytes& scratch);

}  // namespace tally
