#include "net/peer_wire.hpp"

#include <fmt/core.h>

#include "crdt/bytes.hpp"
#include "replica/config.hpp"

namespace tally {
namespace {

/// No browser can begin a connection with these bytes.
constexpr std::string_view peer_magic("\x89TALLY\0\n", 8);

}  // namespace

std::optional<Greeting> Greeting::parse(std::string_view input) {
  if (!peer_magic.starts_with(input.substr(0, peer_magic.size()))) {
    throw Malformed("it does not speak Tally's peer protocol");
  }
  if (input.size() < size) return std::nullopt;
  ByteReader reader(input.substr(peer_magic.size()));
  return Greeting{reader.byte(), reader.byte(), reader.byte() != 0};
}

std::string Greeting::bytes() const {
  return std::string(peer_magic) + static_cast<char>(oldest_version) + static_cast<char>(newest_version) +
         static_cast<char>(secured);
}

std::string Greeting::objection_to(const Greeting& other) const {
  if (other.oldest_version > newest_version || other.newest_version < oldest_version) {
    return fmt::format("it speaks protocol versions {} to {} and this node {} to {}: upgrade the older one",
                       other.oldest_version, other.newest_version, oldest_version, newest_version);
  }
  if (secured && !other.secured) return "it has no cluster secret and this node has one";
  if (!secured && other.secured) return "it has a cluster secret and this node has none";
  return {};
}

std::string frame_header(std::size_t frame_size) {
  const auto size = static_cast<std::uint32_t>(frame_size);
  return {reinterpret_cast<const char*>(&size), sizeof size};
}

std::optional<std::string_view> FrameReader::next(std::string_view& input) {
  if (input.size() < sizeof(std::uint32_t)) return std::nullopt;
  ByteReader reader(input);
  const std::size_t size = reader.fixed<std::uint32_t>();
  const std::size_t limit = has_read_any_ ? max_frame_bytes : max_hello_bytes;
  if (size > limit) throw Malformed(fmt::format("it sent a frame of {} bytes, and the limit is {}", size, limit));
  if (size > reader.left()) return std::nullopt;
  const std::string_view frame = reader.raw(size);
  input = reader.rest();
  has_read_any_ = true;
  return frame;
}

}  // namespace tally
