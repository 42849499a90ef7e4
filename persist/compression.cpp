#include "persist/compression.hpp"

#include <lz4.h>

namespace tally {
namespace {

constexpr std::size_t smallest_worth_packing = 128;
constexpr std::size_t best_possible_ratio = 255;

}  // namespace

void pack(std::string_view plain, Bytes& out) {
  if (plain.size() < smallest_worth_packing || plain.size() > LZ4_MAX_INPUT_SIZE) {
    out.varint(0);
    out.raw(plain);
    return;
  }
  out.varint(plain.size());
  const int size = static_cast<int>(plain.size());
  const int room = LZ4_compressBound(size);
  out.advance(static_cast<std::size_t>(LZ4_compress_default(plain.data(), out.room(room), size, room)));
}

std::string_view unpack(std::string_view packed, Bytes& scratch) {
  ByteReader in(packed);
  const std::uint64_t size = in.varint();
  if (size == 0) return in.rest();
  if (size > LZ4_MAX_INPUT_SIZE || in.left() > INT32_MAX || size > in.left() * best_possible_ratio) {
    ByteReader::fail("compressed data claims an impossible size");
  }
  scratch.clear();
  const int expected = static_cast<int>(size);
  if (LZ4_decompress_safe(in.rest().data(), scratch.room(size), static_cast<int>(in.left()), expected) != expected) {
    ByteReader::fail("compressed data is broken");
  }
  scratch.advance(size);
  return scratch.view();
}

}  // namespace tally
