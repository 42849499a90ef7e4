#include "persist/run.hpp"

#include <boost/endian/conversion.hpp>

namespace tally {
namespace {

constexpr std::size_t block_number_at = BlockKey::size - sizeof(std::uint32_t);

template <class Number>
char* store_big(char* at, Number number) {
  boost::endian::native_to_big_inplace(number);
  std::memcpy(at, &number, sizeof number);
  return at + sizeof number;
}

template <class Number>
Number load_big(std::string_view bytes) {
  return boost::endian::big_to_native(ByteReader(bytes).fixed<Number>());
}

}  // namespace

std::string run_prefix(std::uint64_t run) {
  std::string prefix(sizeof run, '\0');
  store_big(prefix.data(), run);
  return prefix;
}

std::uint64_t run_of(std::string_view key) {
  if (key.size() < sizeof(std::uint64_t)) throw Damage("a key in the store is cut short");
  return load_big<std::uint64_t>(key);
}

std::string filter_key(std::uint64_t run, std::uint32_t piece) {
  std::string key = run_prefix(run) + std::string(1 + sizeof piece, '\xff');
  store_big(key.data() + key.size() - sizeof piece, piece);
  return key;
}

BlockKey::BlockKey(std::uint64_t run, Space space, std::uint64_t row, std::uint64_t tie, std::uint64_t cell,
                   std::uint32_t block) {
  char* at = store_big(bytes_.data(), run);
  *at++ = static_cast<char>(space);
  store_big(store_big(store_big(store_big(at, row), tie), cell), block);
}

std::uint32_t BlockKey::block_number(std::string_view key) {
  return load_big<std::uint32_t>(key.substr(block_number_at));
}

BlockKey BlockKey::after(std::string_view key) {
  BlockKey next;
  key.copy(next.bytes_.data(), size);
  store_big(next.bytes_.data() + block_number_at, block_number(key) + 1);
  return next;
}

void put_checked(Table& table, std::string_view key, std::string_view bytes, Bytes& scratch) {
  scratch.clear();
  scratch.fixed(checksum(bytes, 0) ^ checksum(key, 0));
  scratch.raw(bytes);
  table.put(key, scratch.view());
}

std::string_view checked(const Table::Entry& entry) {
  ByteReader in(entry.value);
  if (in.left() >= sizeof(std::uint64_t)) {
    const auto expected = in.fixed<std::uint64_t>();
    if (expected == (checksum(in.rest(), 0) ^ checksum(entry.key, 0))) return in.rest();
  }
  throw Damage("a block of the store fails its checksum");
}

std::shared_ptr<const Run> open_run(Table::Reader& reader, const RunInfo& info) {
  auto run = std::make_shared<Run>(Run{info, Filter(info.filter_buckets)});
  std::span<char> left = run->filter.bytes();
  for (std::uint32_t piece = 0; !left.empty(); ++piece) {
    const std::string key = filter_key(info.id, piece);
    const auto entry = reader.seek(key);
    if (!entry || entry->key != key) throw Damage("part of a filter is missing from the store");
    left = left.subspan(checked(*entry).copy(left.data(), left.size()));
  }
  return run;
}

}  // namespace tally
