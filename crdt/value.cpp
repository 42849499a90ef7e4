#include "crdt/value.hpp"

#include <charconv>

namespace tally::value {
namespace {

const Slot* counter_of(const Cell& cell, WriterId writer) {
  const auto found = std::ranges::find_if(
      cell, [&](const Slot& slot) { return slot.kind == Kind::Counter && slot.stamp.writer == writer; });
  return found == cell.end() ? nullptr : &*found;
}

bool applies(const Cutoff& cutoff, const Slot& counter) {
  return cutoff.fact.writer == counter.stamp.writer && cutoff.fact.time >= Run::decode(counter.value).start;
}

/// The text's number plus the increments. Empty without increments, or if the text is no number and so stands.
std::optional<Amount> counted(const Cell& cell) {
  if (latest(cell, {Kind::Counter}) == nullptr) return std::nullopt;
  const Slot* text = latest(cell, {Kind::Text});
  std::optional<Amount> sum = text != nullptr ? Amount::parse(text->value) : Amount();
  if (!sum) return std::nullopt;
  for (const Slot& slot : cell) {
    if (slot.kind == Kind::Counter) *sum += net_amount(cell, slot);
  }
  return sum;
}

bool is_outdated(const Cell& cell, const Slot& tombstone) {
  const Cutoff cutoff = Cutoff::decode(tombstone.value);
  const Slot* counter = counter_of(cell, cutoff.fact.writer);
  if (counter != nullptr && !applies(cutoff, *counter)) return true;
  return std::ranges::any_of(cell, [&](const Slot& other) {
    if (other.kind != Kind::CounterTombstone) return false;
    const Stamp fact = Cutoff::decode(other.value).fact;
    return fact.writer == cutoff.fact.writer && std::pair(fact, other.stamp) > std::pair(cutoff.fact, tombstone.stamp);
  });
}

}  // namespace

std::optional<std::int64_t> canonical_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool padded = text != "0" && (text.starts_with('0') || text.starts_with("-0"));
  return error == std::errc() && end == text.data() + text.size() && !padded ? std::optional(number) : std::nullopt;
}

std::optional<std::string_view> read(const Cell& cell, std::string& scratch) {
  if (const auto sum = counted(cell)) return scratch = sum->to_string();
  const Slot* text = latest(cell, {Kind::Text});
  return text != nullptr ? std::optional(text->value) : std::nullopt;
}

std::optional<std::int64_t> read_integer(const Cell& cell) {
  if (const auto sum = counted(cell)) return sum->to_integer();
  const Slot* text = latest(cell, {Kind::Text});
  return text != nullptr ? canonical_integer(text->value) : std::nullopt;
}

std::vector<std::string> versions(const Cell& cell) {
  std::string scratch;
  const auto shown = read(cell, scratch);
  if (!shown) return {};
  std::vector<std::string> all{std::string(*shown)};
  const Slot* winner = latest(cell, {Kind::Text});
  for (auto slot = cell.rbegin(); slot != cell.rend(); ++slot) {
    if (slot->kind == Kind::Text && &*slot != winner) all.emplace_back(slot->value);
  }
  return all;
}

// run := fixed64(start) amount
void increment(Draft& draft, Amount by) {
  const Stamp stamp = draft.next_stamp();
  const Slot* own = counter_of(draft.cell(), stamp.writer);
  const Run run = own != nullptr ? Run::decode(own->value) : Run{stamp.time, {}};
  draft.supersede_own(Kind::Counter);
  draft.add_encoded(Kind::Counter, [&](Bytes& out) {
    out.fixed(run.start);
    (run.total + by).encode(out);
  });
}

Run Run::decode(std::string_view value) {
  ByteReader in(value);
  return {in.fixed<Time>(), Amount::decode(in)};
}

// cutoff := fixed64(time) fixed64(writer) amount
void cut_off(Draft& draft, const Slot& counter) {
  draft.add_encoded(Kind::CounterTombstone, [&](Bytes& out) {
    out.fixed(counter.stamp);
    Run::decode(counter.value).total.encode(out);
  });
}

Cutoff Cutoff::decode(std::string_view value) {
  ByteReader in(value);
  return {{in.fixed<Time>(), in.fixed<WriterId>()}, Amount::decode(in)};
}

Amount net_amount(const Cell& cell, const Slot& counter) {
  const Amount total = Run::decode(counter.value).total;
  for (const Slot& slot : cell) {
    if (slot.kind != Kind::CounterTombstone) continue;
    if (const Cutoff cutoff = Cutoff::decode(slot.value); applies(cutoff, counter)) return total - cutoff.total;
  }
  return total;
}

bool is_subtracted(const Cell& cell, const Slot& tombstone) {
  const Cutoff cutoff = Cutoff::decode(tombstone.value);
  const Slot* counter = counter_of(cell, cutoff.fact.writer);
  return counter != nullptr && applies(cutoff, *counter);
}

[[gnu::noinline]] void drop_outdated_tombstones(Cell& cell) {
  for (std::size_t i = cell.size(); i-- > 0;) {
    if (cell[i].kind == Kind::CounterTombstone && is_outdated(cell, cell[i])) {
      cell.erase(cell.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
}

}  // namespace tally::value
