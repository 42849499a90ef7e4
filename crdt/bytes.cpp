#include "crdt/bytes.hpp"

#include <algorithm>

namespace tally {

void Bytes::grow(std::size_t count) {
  const std::size_t capacity = std::max(size_ + count + 64, capacity_ * 2);
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
  capacity_ = capacity;
}

void ByteReader::fail(const char* why) { throw Malformed(why); }

std::uint64_t ByteReader::long_varint(std::uint8_t first) {
  std::uint64_t number = first & 0x7fU;
  for (int shift = 7;; shift += 7) {
    const std::uint64_t next = byte();
    if (next == 0 || (shift == 63 && next > 1)) fail("a number is too long");
    number |= (next & 0x7fU) << shift;
    if (next < 0x80) return number;
  }
}

}  // namespace tally
