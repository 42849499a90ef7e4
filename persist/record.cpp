#include "persist/record.hpp"

#include "persist/checksum.hpp"

namespace tally {
namespace {

constexpr std::size_t checked_header_bytes = 16;

std::uint32_t header_checksum(std::string_view header, std::uint64_t position) {
  // Never 0, so that the zeros after the journal's end are no record.
  return static_cast<std::uint32_t>(checksum(header.substr(0, checked_header_bytes), position)) | 1U;
}

bool is_header(std::string_view bytes, std::uint64_t position) {
  if (bytes.size() < record_header_bytes) return false;
  const auto stored = ByteReader(bytes.substr(checked_header_bytes)).fixed<std::uint32_t>();
  return stored != 0 && stored == header_checksum(bytes, position);
}

}  // namespace

void begin_record(Bytes& out) {
  out.clear();
  out.room(record_header_bytes);
  out.advance(record_header_bytes);
}

void end_record(Bytes& out, std::uint64_t position) {
  const std::string_view body = out.view().substr(record_header_bytes);
  const std::uint64_t fields[] = {body.size(), checksum(body, position)};
  std::memcpy(out.data(), fields, sizeof fields);
  const std::uint32_t check = header_checksum(out.view(), position);
  std::memcpy(out.data() + checked_header_bytes, &check, sizeof check);
}

std::optional<std::string> read_record(File& file, std::uint64_t base, std::uint64_t offset) {
  const std::string header = file.read(offset, record_header_bytes);
  if (!is_header(header, base + offset)) return std::nullopt;
  ByteReader fields(header);
  const auto size = fields.fixed<std::uint64_t>();
  if (size > file.size()) return std::nullopt;
  std::string body = file.read(offset + record_header_bytes, size);
  if (body.size() != size || checksum(body, base + offset) != fields.fixed<std::uint64_t>()) return std::nullopt;
  return body;
}

std::optional<std::uint64_t> find_record(File& file, std::uint64_t base, std::uint64_t offset) {
  constexpr std::size_t window = 1 << 20;
  for (std::uint64_t start = offset + 1; start < file.size(); start += window) {
    const std::string bytes = file.read(start, window + record_header_bytes);
    for (std::size_t at = 0; at < std::min(window, bytes.size()); ++at) {
      if (is_header(std::string_view(bytes).substr(at), base + start + at) && read_record(file, base, start + at)) {
        return start + at;
      }
    }
  }
  return std::nullopt;
}

}  // namespace tally
