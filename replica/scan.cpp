#include "replica/scan.hpp"

#include "persist/archive.hpp"
#include "persist/compression.hpp"

namespace tally {

VersionVector ScanHeader::vector() const {
  VersionVector vector;
  for (const WriterState& writer : writers) vector.raise(writer.latest);
  return vector;
}

ScanChunk::ScanChunk(std::string_view bytes) {
  InputArchive in(bytes);
  in >> last >> header;
  entries = unpack(in.rest(), unpacked_);
}

std::string ScanChunk::encode(bool last, const std::optional<ScanHeader>& header, std::string_view entries) {
  Bytes out;
  OutputArchive(out) << last << header;
  pack(entries, out);
  return std::string(out.view());
}

KeptPlace KeptPlace::of(const Place& place) {
  KeptPlace kept{place.row.space, std::string(place.row.name.text), {}};
  if (place.member) kept.member = place.member->text;
  return kept;
}

Place KeptPlace::place() const { return {{space, Name(key)}, member ? std::optional(Name(*member)) : std::nullopt}; }

}  // namespace tally
