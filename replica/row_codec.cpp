#include "replica/row_codec.hpp"

#include "replica/config.hpp"

namespace tally {
namespace {

constexpr unsigned kind_bits = 4;
constexpr unsigned has_cells = 16;
constexpr unsigned has_removals = 32;
constexpr unsigned needs_visit = 64;
constexpr std::size_t kept_row_bytes = mebibyte;

Kind kind_of(std::uint64_t tag) { return static_cast<Kind>(tag & ((1U << kind_bits) - 1)); }

/// Reads the summary up to its removals, and returns the flags.
unsigned read_counts(ByteReader& in, Summary& summary) {
  const unsigned flags = in.byte();
  if (flags == 0) return flags;
  for (std::size_t type = 0; type < collection_types; ++type) {
    if ((flags & (1U << type)) != 0) summary.sizes[type] = in.varint();
  }
  if ((flags & has_cells) != 0) {
    summary.cells = in.varint();
    summary.digest = in.fixed<std::uint64_t>();
  }
  summary.needs_visit = (flags & needs_visit) != 0;
  return flags;
}

void append_counts(const Summary& summary, unsigned flags, Bytes& bytes) {
  for (std::size_t type = 0; type < collection_types; ++type) flags |= summary.sizes[type] != 0 ? 1U << type : 0;
  bytes.append([&](auto& out) {
    out.byte(static_cast<std::uint8_t>(flags));
    for (const std::uint64_t size : summary.sizes) {
      if (size != 0) out.varint(size);
    }
    if ((flags & has_cells) == 0) return;
    out.varint(summary.cells);
    out.fixed(summary.digest);
  });
}

class HorizonPurge {
 public:
  explicit HorizonPurge(std::vector<Time> horizon) : horizon_(std::move(horizon)) {}

  std::string_view operator()(bool is_head, std::string_view bytes, Bytes& scratch) const {
    if (horizon_.empty()) return bytes;
    ByteReader in(bytes);
    const bool summary_matters = is_head && skip_summary(in);
    const std::size_t summary_size = bytes.size() - in.left();
    std::size_t copied = 0;
    scratch.clear();
    while (!in.done()) {
      const std::size_t start = bytes.size() - in.left();
      const std::uint64_t tag = in.varint();
      const bool collected = covers(tag >> kind_bits, in.fixed<Time>()) && marker_kinds.has(kind_of(tag));
      in.text();
      if (!collected) continue;
      scratch.raw(bytes.substr(copied, start - copied));
      copied = bytes.size() - in.left();
    }
    if (copied != 0) scratch.raw(bytes.substr(copied));
    const std::string_view kept = copied != 0 ? scratch.view() : bytes;
    return kept.size() == summary_size && !summary_matters ? std::string_view() : kept;
  }

 private:
  [[nodiscard]] bool covers(std::uint64_t number, Time time) const {
    return number < horizon_.size() && time <= horizon_[number];
  }

  /// Whether the summary tells of any cell.
  bool skip_summary(ByteReader& in) const {
    Summary summary;
    const unsigned flags = read_counts(in, summary);
    bool matters = summary.cells != 0;
    for (std::uint64_t left = (flags & has_removals) != 0 ? in.varint() : 0; left > 0; --left) {
      const std::uint64_t number = in.varint();
      matters = !covers(number, in.fixed<Time>()) || matters;
    }
    return matters;
  }

  std::vector<Time> horizon_;  // by writer number
};

}  // namespace

Stamp RowCodec::read_stamp(std::uint64_t number, ByteReader& in) const {
  if (number >= history_.writers().size()) throw Damage("a stored fact names an unknown writer");
  return {in.fixed<Time>(), history_.writers()[number].latest.writer};
}

[[gnu::flatten]] void RowCodec::decode_cell(std::string_view bytes, Cell& cell) const {
  cell.clear();
  for (ByteReader in(bytes); !in.done();) {
    const std::uint64_t tag = in.varint();
    const Slot slot{read_stamp(tag >> kind_bits, in), kind_of(tag), in.text()};
    if (!marker_kinds.has(slot.kind) || !horizon_.covers(slot.stamp)) cell.push_back(slot);
  }
}

[[gnu::flatten]] void RowCodec::decode_head(std::string_view bytes, Summary& summary, Cell& cell) const {
  if (bytes.empty()) return;
  ByteReader in(bytes);
  if ((read_counts(in, summary) & has_removals) != 0) {
    for (std::uint64_t left = in.varint(); left > 0; --left) {
      const Stamp removal = read_stamp(in.varint(), in);
      if (!horizon_.covers(removal)) summary.removals.push_back(removal);
    }
  }
  decode_cell(in.rest(), cell);
}

void RowCodec::append(const Cell& cell) {
  for (const Slot& slot : cell) {
    const auto tag = std::uint64_t{history_.number(slot.stamp.writer)} << kind_bits | static_cast<unsigned>(slot.kind);
    out_.append([&](auto& out) {
      out.varint(tag);
      out.fixed(slot.stamp.time);
      out.text(slot.value);
    });
  }
}

std::string_view RowCodec::encode_cell(const Cell& cell) {
  out_.reset(kept_row_bytes);
  append(cell);
  return out_.view();
}

std::string_view RowCodec::encode_head(const Summary& summary, const Cell& cell) {
  unsigned flags = summary.removals.empty() ? 0 : has_removals;
  if (summary.cells != 0) flags |= has_cells | (summary.needs_visit ? needs_visit : 0);
  if (flags == 0 && cell.empty()) return {};
  out_.reset(kept_row_bytes);
  if (flags == 0) {
    out_.byte(0);
  } else {
    append_counts(summary, flags, out_);
  }
  if ((flags & has_removals) != 0) out_.varint(summary.removals.size());
  for (const Stamp removal : summary.removals) {
    out_.varint(history_.number(removal.writer));
    out_.fixed(removal.time);
  }
  append(cell);
  return out_.view();
}

Purge RowCodec::purge() const {
  std::vector<Time> by_number;
  if (!horizon_.empty()) {
    for (const WriterState& writer : history_.writers()) by_number.push_back(horizon_[writer.latest.writer]);
  }
  return HorizonPurge(std::move(by_number));
}

}  // namespace tally
