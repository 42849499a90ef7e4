// Boost.Serialization archives that are safe for network input, unlike the stock ones, which allocate whatever a length
// on the wire asks for. The bytes do not depend on Boost's version:
//
//   unsigned, enum, bool   LEB128; an enum needs a `Last` enumerator, and is checked against it
//   signed                 zigzag, then LEB128
//   Stamp                  8 bytes of time and 8 of writer, little-endian
//   string, sequence       the count, then the items
//   optional               a bool, then the value
//   class                  its members, in the order of its `serialize`
//
// A loaded string_view points into the input.
#pragma once

#include <boost/mpl/bool.hpp>
#include <boost/serialization/serialization.hpp>
#include <boost/serialization/version.hpp>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>

#include "crdt/bytes.hpp"
#include "crdt/stamp.hpp"

namespace tally {

template <class T>
concept ArchiveText = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;
template <class T>
concept ArchiveSequence = !ArchiveText<T> && requires(T sequence) {
  sequence.emplace_back();
};
template <class T>
concept ArchiveOptional = std::is_same_v<T, std::optional<typename T::value_type>>;

template <class Writer>
class OutputArchive {
 public:
  using is_saving = boost::mpl::true_;
  using is_loading = boost::mpl::false_;

  explicit OutputArchive(Writer& out) : out_(out) {}

  template <class T>
  OutputArchive& operator&(const T& value) {
    static_assert(!std::is_pointer_v<T>);
    if constexpr (std::is_same_v<T, Stamp>) {
      out_.fixed(value);
    } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
      out_.varint(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_integral_v<T>) {
      out_.zigzag(value);
    } else if constexpr (ArchiveText<T>) {
      out_.text(value);
    } else if constexpr (ArchiveSequence<T>) {
      out_.varint(value.size());
      for (const auto& item : value) *this& item;
    } else if constexpr (ArchiveOptional<T>) {
      *this& value.has_value();
      if (value) *this&* value;
    } else {
      boost::serialization::serialize_adl(*this, const_cast<T&>(value), boost::serialization::version<T>::value);
    }
    return *this;
  }
  OutputArchive& operator<<(const auto& value) { return *this & value; }

 private:
  Writer& out_;
};

/// Throws Malformed. What it allocates is bounded by a multiple of the input's size.
class InputArchive {
 public:
  using is_saving = boost::mpl::false_;
  using is_loading = boost::mpl::true_;

  explicit InputArchive(std::string_view bytes) : in_(bytes), budget_(bytes.size() * bytes_per_input_byte) {}

  [[nodiscard]] bool done() const { return in_.done(); }
  [[nodiscard]] std::string_view rest() const { return in_.rest(); }

  template <class T>
  InputArchive& operator&(T& value) {
    static_assert(!std::is_pointer_v<T>);
    if constexpr (std::is_same_v<T, Stamp>) {
      value = {in_.fixed<Time>(), in_.fixed<WriterId>()};
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(at_most(static_cast<std::uint64_t>(T::Last)));
    } else if constexpr (std::is_unsigned_v<T>) {
      value = static_cast<T>(at_most(std::numeric_limits<T>::max()));
    } else if constexpr (std::is_integral_v<T>) {
      static_assert(sizeof(T) == sizeof(std::int64_t));
      value = in_.zigzag();
    } else if constexpr (ArchiveText<T>) {
      value = in_.text();
    } else if constexpr (ArchiveSequence<T>) {
      const std::size_t count = at_most(in_.left());
      charge(count * sizeof(typename T::value_type));
      value.clear();
      for (std::size_t i = 0; i < count; ++i) *this& value.emplace_back();
    } else if constexpr (ArchiveOptional<T>) {
      value.reset();
      if (at_most(1) == 1) *this& value.emplace();
    } else {
      boost::serialization::serialize_adl(*this, value, boost::serialization::version<T>::value);
    }
    return *this;
  }
  InputArchive& operator>>(auto& value) { return *this & value; }

 private:
  static constexpr std::size_t bytes_per_input_byte = 32;

  std::uint64_t at_most(std::uint64_t limit) {
    const std::uint64_t number = in_.varint();
    if (number > limit) ByteReader::fail("a number is out of range");
    return number;
  }
  void charge(std::size_t bytes) {
    if (bytes > budget_) ByteReader::fail("the data would take too much memory");
    budget_ -= bytes;
  }

  ByteReader in_;
  std::size_t budget_;
};

template <class T>
std::string encode(const T& value) {
  Bytes out;
  OutputArchive(out) << value;
  return std::string(out.view());
}

/// Ignores bytes after the value: that is where a later release adds fields.
template <class T>
T decode(std::string_view bytes) {
  T value{};
  InputArchive(bytes) >> value;
  return value;
}

}  // namespace tally
