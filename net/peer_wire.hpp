// The bytes of a peer link, below its messages.
//
//   link     = greeting frame*        in each direction; the dialler greets first and waits for the answer
//   greeting = magic[8] oldest:u8 newest:u8 secured:u8
//   frame    = size:u32le byte[size]
//
// If both sides are secured, all that follows the greetings is inside TLS 1.3.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tally {

struct Greeting {
  static constexpr std::size_t size = 11;

  /// Nothing while the input is too short. Throws Malformed as soon as it cannot be a greeting.
  static std::optional<Greeting> parse(std::string_view input);
  [[nodiscard]] std::string bytes() const;
  /// Why a node with this greeting cannot link with the one that sent `other`. Empty if it can.
  [[nodiscard]] std::string objection_to(const Greeting& other) const;

  /// The versions of the protocol that a node speaks. Two nodes use the newest that they share.
  std::uint8_t oldest_version = 1;
  std::uint8_t newest_version = 1;
  /// It has a cluster secret.
  bool secured = false;
};

/// What goes before a frame.
std::string frame_header(std::size_t frame_size);

class FrameReader {
 public:
  /// Takes a frame off the front of `input`, if all of it is there. Throws Malformed on seeing a size past the limit.
  std::optional<std::string_view> next(std::string_view& input);
  [[nodiscard]] bool has_read_any() const { return has_read_any_; }

 private:
  bool has_read_any_ = false;
};

}  // namespace tally
