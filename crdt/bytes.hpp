#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace tally {

static_assert(std::endian::native == std::endian::little, "fixed-width numbers are stored as they lie in memory");

/// Bytes that do not follow their format.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The encodings that consist of others.
template <class Writer>
struct CompoundEncodings {
  void byte(std::uint8_t value) { self().fixed(value); }
  void zigzag(std::int64_t number) {
    self().varint((static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63));
  }
  void text(std::string_view bytes) {
    self().varint(bytes.size());
    self().raw(bytes);
  }

 private:
  Writer& self() { return static_cast<Writer&>(*this); }
};

/// Writes into memory that is known to have room: see most_bytes.
class ByteWriter : public CompoundEncodings<ByteWriter> {
 public:
  explicit ByteWriter(char* at) : at_(at) {}

  [[nodiscard]] char* at() const { return at_; }

  void raw(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(std::exchange(at_, at_ + bytes.size()), bytes.data(), bytes.size());
  }
  void fixed(auto number) { std::memcpy(std::exchange(at_, at_ + sizeof number), &number, sizeof number); }
  /// LEB128.
  void varint(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) *at_++ = static_cast<char>(number | 0x80);
    *at_++ = static_cast<char>(number);
  }

 private:
  char* at_;
};

/// Takes the place of a ByteWriter, to learn how much room it could need.
struct ByteBound : CompoundEncodings<ByteBound> {
  void raw(std::string_view bytes) { size += bytes.size(); }
  void fixed(auto number) { size += sizeof number; }
  void varint(std::uint64_t /*number*/) { size += 10; }

  std::size_t size = 0;
};

std::size_t most_bytes(const auto& encode) {
  ByteBound bound;
  encode(bound);
  return bound.size;
}

/// A growing buffer whose appends are inlined and leave spare room uninitialised.
class Bytes : public CompoundEncodings<Bytes> {
 public:
  Bytes() = default;
  Bytes(Bytes&& other) noexcept { *this = std::move(other); }
  Bytes& operator=(Bytes&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }

  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }
  [[nodiscard]] char* data() { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }
  /// Like clear, but gives the memory back if one large job made it exceed `keep` bytes.
  void reset(std::size_t keep) {
    size_ = 0;
    if (capacity_ > keep) *this = Bytes();
  }

  /// Room for `count` more bytes. `advance` says how many were filled.
  char* room(std::size_t count) {
    if (capacity_ - size_ <= count) [[unlikely]]
      grow(count);
    return data_.get() + size_;
  }
  void advance(std::size_t count) { size_ += count; }

  /// Appends what `encode(auto& out)` writes, with one check for room. It is called twice, and must write the same.
  [[gnu::flatten]] void append(const auto& encode) {
    ByteWriter out(room(most_bytes(encode)));
    encode(out);
    size_ = static_cast<std::size_t>(out.at() - data_.get());
  }
  void raw(std::string_view bytes) {
    if (!bytes.empty()) append([&](auto& out) { out.raw(bytes); });
  }
  void fixed(auto number) {
    append([&](auto& out) { out.fixed(number); });
  }
  void varint(std::uint64_t number) {
    append([&](auto& out) { out.varint(number); });
  }

 private:
  void grow(std::size_t count);

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Reads what Bytes wrote. Every read is checked and throws Malformed, so the input may be hostile.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {}) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  [[nodiscard]] bool done() const { return at_ == end_; }
  [[nodiscard]] std::size_t left() const { return static_cast<std::size_t>(end_ - at_); }
  [[nodiscard]] std::string_view rest() const { return {at_, left()}; }

  std::string_view raw(std::size_t count) {
    if (count > left()) [[unlikely]]
      fail("the data ends early");
    return {std::exchange(at_, at_ + count), count};
  }
  template <class Number>
  Number fixed() {
    Number number;
    std::memcpy(&number, raw(sizeof number).data(), sizeof number);
    return number;
  }
  std::uint8_t byte() { return fixed<std::uint8_t>(); }
  std::uint64_t varint() {
    const std::uint8_t first = byte();
    return first < 0x80 ? first : long_varint(first);
  }
  std::int64_t zigzag() {
    const std::uint64_t number = varint();
    return static_cast<std::int64_t>((number >> 1) ^ (0 - (number & 1)));
  }
  std::string_view text() { return raw(varint()); }

  [[noreturn]] static void fail(const char* why);

 private:
  std::uint64_t long_varint(std::uint8_t first);

  const char* at_;
  const char* end_;
};

}  // namespace tally
