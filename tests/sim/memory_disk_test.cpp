#include "tools/sim/memory_disk.hpp"

#include <doctest/doctest.h>

#include <set>

namespace tally::sim {
namespace {

std::string content(MemoryDisk& disk) { return disk.open("file")->read(0, 100); }

TEST_CASE("a power loss keeps what was synced, and keeps, drops or tears the rest") {
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    MemoryDisk disk;
    disk.open("file")->write(0, "ab..");
    disk.open("file")->sync();
    disk.open("file")->write(2, "cd");
    REQUIRE(content(disk) == "abcd");
    Random random(seed);
    disk.lose_power(random);
    outcomes.insert(content(disk));
  }
  CHECK(outcomes == std::set<std::string>{"ab..", "abc.", "ab.d", "abcd"});
}

TEST_CASE("what a sync failed to write stays readable, and no later sync writes it") {
  MemoryDisk disk;
  const auto file = disk.open("file");
  file->write(0, "lost");
  disk.fail_next_sync();
  CHECK_THROWS_AS(file->sync(), StorageError);
  file->sync();
  CHECK(content(disk) == "lost");
  disk.drop_unsynced();
  CHECK(content(disk).empty());
}

TEST_CASE("a full disk takes what fits, and overwrites") {
  MemoryDisk disk;
  disk.fill(2);
  CHECK_THROWS_AS(disk.open("file")->write(0, "abc"), DiskFull);
  disk.open("file")->write(1, "x");
  CHECK(content(disk) == "ax");
}

TEST_CASE("a table's reader keeps its snapshot until it is released, and a failed commit changes nothing") {
  MemoryDisk disk;
  const auto table = disk.open_table();
  const auto reader = table->reader();
  table->put("a1", "old");
  table->commit();
  const std::string_view old = reader->seek("a")->value;
  table->put("a2", "new");
  table->put("b", "other");
  CHECK(table->erase("a", 5) == 2);
  table->commit();
  CHECK(old == "old");
  CHECK(reader->seek("a")->key == "a1");
  reader->release();
  table->put("a3", "never");
  disk.halt_after(0);
  CHECK_THROWS_AS(table->commit(), StorageError);
  disk.repair();
  table->commit();
  CHECK(reader->seek("a")->key == "b");
}

}  // namespace
}  // namespace tally::sim
