#include "replica/agenda.hpp"

namespace tally {
namespace {

const std::string deadline_queue = "deadlines";
/// Part of the key's hash follows the deadline, so that a million equal deadlines can still be read in slices.
constexpr int spread_bits = 20;
/// Otherwise the first expiry would have to sort a whole generation's deadlines.
constexpr std::uint64_t puts_per_sort = 8192;
constexpr std::uint64_t end_of_queue = ~std::uint64_t{0};

std::uint64_t deadline_position(Millis deadline) {
  return static_cast<std::uint64_t>(std::clamp<Millis>(deadline, 0, (end_of_queue >> spread_bits) - 1)) << spread_bits;
}

std::string counter_queue(WriterId writer) { return "counters " + std::to_string(writer); }

}  // namespace

// name := varint(tag) byte(space) text(key) [text(member)]
void Agenda::put(const std::string& queue, std::uint64_t position, const RowName& key, const Name* member, WriterId tag,
                 bool listed) {
  name_.clear();
  name_.varint(tag);
  name_.byte(static_cast<std::uint8_t>(key.space));
  name_.text(key.name.text);
  if (member != nullptr) name_.text(member->text);
  Store::IndexRow row(store_, Space::Agenda, Name(queue));
  row.put({name_.view(), position}, listed ? "+" : "");
  if (++puts_ % puts_per_sort == 0) row.sort();
  if (const auto start = starts_.find(queue); listed && start != starts_.end()) {
    start->second = std::min(start->second, position);
  }
}

std::vector<Agenda::Item> Agenda::front(const std::string& queue, std::uint64_t before, std::size_t limit) {
  std::vector<Item> items;
  std::uint64_t& start = starts_[queue];
  if (start >= before) return items;
  Store::IndexRow(store_, Space::Agenda, Name(queue))
      .each(std::exchange(start, end_of_queue), [&](Name name, std::string_view) {
        start = std::min(start, name.position);
        if (name.position >= before) return false;
        ByteReader in(name.text);
        in.varint();
        Item& item = items.emplace_back(Item{name.position, static_cast<Space>(in.byte()), std::string(in.text()), {}});
        if (!in.done()) item.member = in.text();
        return items.size() < limit;
      });
  return items;
}

void Agenda::list_deadline(const RowName& key, Millis deadline, bool listed) {
  put(deadline_queue, deadline_position(deadline) | key.name.position >> (64 - spread_bits), key, nullptr, 0, listed);
}

std::vector<Agenda::Item> Agenda::expired(Millis now, std::size_t limit) {
  return front(deadline_queue, deadline_position(now), limit);
}

bool Agenda::may_have_expired(Millis now) const {
  const auto start = starts_.find(deadline_queue);
  return start == starts_.end() || start->second < deadline_position(now);
}

void Agenda::list_counter_tombstone(WriterId counter_writer, Stamp tombstone, const RowName& key, const Name* member,
                                    bool listed) {
  put(counter_queue(counter_writer), tombstone.time, key, member, tombstone.writer, listed);
}

std::vector<Agenda::Item> Agenda::counter_tombstones(WriterId counter_writer, std::size_t limit) {
  return front(counter_queue(counter_writer), end_of_queue, limit);
}

}  // namespace tally
