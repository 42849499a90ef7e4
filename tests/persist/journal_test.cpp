#include "persist/journal.hpp"

#include <doctest/doctest.h>

#include "tools/sim/memory_disk.hpp"

namespace tally {
namespace {

constexpr std::size_t small_segment = 400;
const std::string first_segment = "journal-0000000000000000";

using Entries = std::vector<std::string>;

Entries read_from(Journal& journal, Journal::Position position) {
  Entries entries;
  while (position < journal.end()) {
    position = journal.read(position, [&](Journal::Position, std::string_view entry) { entries.emplace_back(entry); });
  }
  return entries;
}

Entries write_entries(Journal& journal, int count) {
  Entries entries;
  for (int i = 0; i < count; ++i) {
    entries.push_back("entry " + std::to_string(journal.end()));
    REQUIRE(journal.reserve(entries.back().size() + 1));
    journal.append(entries.back());
    journal.sync();
  }
  return entries;
}

}  // namespace

TEST_CASE("a power loss at any moment keeps every synced entry, and the journal goes on") {
  for (std::uint64_t moment = 0; moment < 150; ++moment) {
    CAPTURE(moment);
    sim::MemoryDisk disk;
    sim::Random random(moment);
    Entries synced;
    {
      Journal journal(disk, small_segment, 0);
      disk.halt_after(moment);
      try {
        while (true) synced.push_back(write_entries(journal, 1).front());
      } catch (const StorageError&) {
        disk.repair();
      }
    }
    disk.lose_power(random);
    Journal journal(disk, small_segment, 0);
    Entries found = read_from(journal, 0);
    REQUIRE(found.size() - synced.size() <= 1);
    CHECK(std::equal(synced.begin(), synced.end(), found.begin()));
    found.push_back(write_entries(journal, 1).front());
    CHECK((read_from(journal, 0) == found));
  }
}

TEST_CASE("a flipped byte in a confirmed record is damage, and the other records can be salvaged") {
  sim::MemoryDisk disk;
  Journal::Position end = 0;
  {
    Journal journal(disk, small_segment, 0);
    write_entries(journal, 3);
    end = journal.end();
    journal.confirm();
  }
  for (std::uint64_t offset = 0; offset < end; ++offset) {
    const auto damaged = disk.copy();
    damaged->flip_byte(first_segment, offset);
    CHECK_THROWS_AS(Journal(*damaged, small_segment, 0), JournalDamage);
    int salvaged = 0;
    Journal::salvage(*damaged, [&](std::string_view) { ++salvaged; });
    CHECK(salvaged == 2);
  }
}

TEST_CASE("damage before the last checkpoint costs only what was kept for peers") {
  for (const int before : {2, 40}) {
    sim::MemoryDisk disk;
    Journal::Position needed = 0;
    Entries after;
    {
      Journal journal(disk, small_segment, 0);
      write_entries(journal, before);
      needed = journal.end();
      after = write_entries(journal, 3);
    }
    disk.flip_byte(first_segment, 25);
    Journal journal(disk, small_segment, needed);
    CHECK(journal.begin() > 0);
    CHECK(read_from(journal, journal.begin()).size() >= after.size());
    CHECK((read_from(journal, needed) == after));
  }
}

TEST_CASE("a full disk is known before anything is appended") {
  sim::MemoryDisk disk;
  Journal journal(disk, small_segment, 0);
  disk.fill(150);
  CHECK(journal.reserve(50));
  CHECK_FALSE(journal.reserve(500));
  disk.make_room();
  CHECK(journal.reserve(500));
}

}  // namespace tally
