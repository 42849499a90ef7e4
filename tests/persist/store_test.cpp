#include "persist/store.hpp"

#include <doctest/doctest.h>

#include <map>
#include <random>

#include "tests/persist/scratch_directory.hpp"
#include "tools/sim/memory_disk.hpp"

namespace tally {
namespace {

const Purge keep_all = [](bool, std::string_view bytes, Bytes&) { return bytes; };

/// Few positions, so that names collide as they almost never do in real use.
Name colliding(const std::string& name) { return {name, (hash_name(name) % 13) << 60}; }

/// Makes the same random changes to a store and to plain maps.
class StoreAndModel {
 public:
  StoreAndModel(Disk& disk, unsigned seed) : disk_(disk), random_(seed) { reopen(); }

  void step() {
    const Space space = std::array{Space::Keys, Space::Keys, Space::Keys, Space::Agenda, Space::LikesByUser}[pick(5)];
    const std::string key = pick(40) == 0 ? std::string(700, 'k') : "key" + std::to_string(pick(1 + pick(30)));
    space == Space::Keys ? change_row(key)
                         : put_cell(Store::IndexRow(*store_, space, colliding(key)), rows_[{space, key}]);
    // Rows that are walked more than once are packed.
    for (std::size_t walks = pick(4) == 0 ? 1 + pick(3) : 0; walks > 0; --walks) check_row(space, key);
    store_->trim();
    if (pick(10) == 0) end_turn();
    if (pick(300) == 0) check_all();
    if (pick(2500) == 0) {
      store_->clear();
      rows_.clear();
    }
    if (pick(700) == 0) reopen();
  }

 private:
  struct ModelRow {
    std::string head;
    std::map<std::pair<std::uint64_t, std::string>, std::string> cells;

    bool operator==(const ModelRow&) const = default;
  };
  using Rows = std::map<std::pair<Space, std::string>, ModelRow>;

  std::size_t pick(std::size_t bound) { return random_() % bound; }
  std::string bytes() {
    return std::string(pick(4) == 0 ? 0 : pick(50) == 0 ? 900 : 1 + pick(20), static_cast<char>('a' + pick(26)));
  }

  void change_row(const std::string& key) {
    Store::Row row(*store_, Space::Keys, colliding(key));
    ModelRow& model = rows_[{Space::Keys, key}];
    if (pick(60) == 0) {
      row.clear_cells();
      model.cells.clear();
    } else if (pick(4) == 0) {
      row.set_head(model.head = bytes());
    } else {
      put_cell(row, model);
    }
  }

  void put_cell(auto row, ModelRow& model) {
    const std::string member = std::to_string(pick(1 + pick(150)));
    const std::pair place(colliding(member).position, member);
    if constexpr (std::is_same_v<decltype(row), Store::Row>) REQUIRE(row.get(colliding(member)) == model.cells[place]);
    row.put(colliding(member), model.cells[place] = bytes());
    if (model.cells[place].empty()) model.cells.erase(place);
  }

  void check_row(Space space, const std::string& key) {
    const ModelRow& model = rows_[{space, key}];
    if (space != Space::Keys) return check_cells(Store::IndexRow(*store_, space, colliding(key)), model);
    const Store::Row row(*store_, space, colliding(key));
    REQUIRE(row.head() == model.head);
    check_cells(row, model);
  }

  void check_cells(auto row, const ModelRow& model) {
    const std::uint64_t from = pick(14) << 60;
    auto expected = model.cells.lower_bound({from, ""});
    row.each(from, [&](Name name, std::string_view value) {
      REQUIRE(expected != model.cells.end());
      REQUIRE((name.text == expected->first.second && value == expected->second));
      ++expected;
      return true;
    });
    REQUIRE(expected == model.cells.end());
  }

  static Rows without_empty(Rows rows) {
    std::erase_if(rows, [](const auto& row) { return row.second == ModelRow(); });
    return rows;
  }

  static Rows read_all(MergedCursor cursor) {
    Rows rows;
    for (bool found = cursor.seek_row(Space::Keys, 0); found; found = cursor.next_row()) {
      const auto [row, is_new] = rows.try_emplace({cursor.row().id.space, std::string(cursor.row().id.name.text)});
      REQUIRE(is_new);
      row->second.head = cursor.row().head;
      for (bool more = cursor.seek_cell(0); more; more = cursor.next_cell()) {
        const auto& [name, value] = cursor.cell();
        if (!value.empty()) row->second.cells[{name.position, std::string(name.text)}] = value;
      }
    }
    return without_empty(rows);
  }

  void check_all() {
    const auto keys_of = [](Rows rows) {
      std::erase_if(rows, [](const auto& row) { return row.first.first != Space::Keys; });
      return rows;
    };
    REQUIRE((keys_of(read_all(store_->cursor())) == keys_of(without_empty(rows_))));
    if (snapshot_) REQUIRE((read_all(snapshot_->cursor()) == without_empty(snapshot_rows_)));
    store_->await_checkpoint();
    checkpoint();
    store_->await_checkpoint();
    snapshot_ = store_->snapshot();
    snapshot_rows_ = rows_;
  }

  void checkpoint() {
    checkpoints_.push_back(rows_);
    store_->checkpoint(std::to_string(checkpoints_.size() - 1), keep_all);
  }

  void end_turn() {
    if (auto* memory = dynamic_cast<sim::MemoryDisk*>(&disk_)) {
      for (std::size_t steps = pick(4); steps > 0; --steps) memory->step_workers();
    }
    store_->maintain();
    if (store_->wants_checkpoint() && !store_->is_checkpointing()) checkpoint();
  }

  /// Without waiting for the worker, so it finds whichever checkpoint was last to reach the disk.
  void reopen() {
    snapshot_.reset();
    store_.reset();
    store_.emplace(disk_,
                   StoreOptions{.cache_bytes = 20'000, .block_bytes = 200, .transaction_bytes = 1500, .salt = 7});
    const std::size_t found = store_->stored_state().empty() ? 0 : std::stoul(store_->stored_state());
    REQUIRE(found + 2 >= checkpoints_.size());
    checkpoints_.resize(found + 1);
    rows_ = checkpoints_.back();
    REQUIRE((read_all(store_->cursor()) == without_empty(rows_)));
  }

  Disk& disk_;
  std::mt19937_64 random_;
  std::optional<Store> store_;
  Rows rows_;
  std::vector<Rows> checkpoints_{1};
  std::optional<Snapshot> snapshot_;
  Rows snapshot_rows_;
};

void write_and_checkpoint(Store& store, int keys, const std::string& value) {
  for (int key = 0; key < keys; ++key) Store::Row(store, Space::Keys, Name(std::to_string(key))).set_head(value);
  store.checkpoint("", keep_all);
  store.await_checkpoint();
}

constexpr StoreOptions roomy{.cache_bytes = 1 << 20, .block_bytes = 500, .transaction_bytes = 4000, .salt = 7};

void fill_row(Store& store, const std::string& key, int cells, const std::string& value) {
  Store::Row row(store, Space::Keys, Name(key));
  for (int cell = 0; cell < cells; ++cell) row.put(Name(std::to_string(cell)), value);
}

std::vector<CellEntry> walk(Store& store, const std::string& key) {
  std::vector<CellEntry> cells;
  Store::Row(store, Space::Keys, Name(key)).each(0, [&](Name name, std::string_view value) {
    cells.push_back({name, value});
    return true;
  });
  return cells;
}

}  // namespace

TEST_CASE("the store reads like a map through checkpoints, merges, snapshots and restarts") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    sim::MemoryDisk disk;
    StoreAndModel both(disk, seed);
    for (int step = 0; step < 4000; ++step) both.step();
  }
}

TEST_CASE("the same holds on LMDB, with checkpoints on their own thread") {
  const test::ScratchDirectory directory;
  const auto disk = open_directory(directory.path());
  StoreAndModel both(*disk, 99);
  for (int step = 0; step < 8000; ++step) both.step();
}

TEST_CASE("rewriting the same rows does not grow the store, and deleting them empties it") {
  sim::MemoryDisk disk;
  Store store(disk, roomy);
  const std::string value(200, 'v');
  write_and_checkpoint(store, 100, value);
  const std::uint64_t once = disk.used_bytes();
  const auto settle = [&] {
    disk.finish_work();
    store.maintain();
    disk.finish_work();
  };
  for (int round = 0; round < 30; ++round) {
    write_and_checkpoint(store, 100, value);
    settle();
    CHECK(disk.used_bytes() < 4 * once);
  }
  write_and_checkpoint(store, 100, "");
  settle();
  CHECK(disk.used_bytes() < once / 20);
}

TEST_CASE("a row that is walked again is whole on both sides of the limits for packing") {
  sim::MemoryDisk disk;
  Store store(disk, roomy);
  for (const auto& [cells, bytes] : {std::pair{128, 1}, {129, 1}, {4, 1000}, {5, 1000}, {1, 5000}}) {
    const std::string key = std::to_string(cells);
    fill_row(store, key, cells, std::string(bytes, 'v'));
    for (int round = 0; round < 3; ++round) CHECK(walk(store, key).size() == cells);
  }
}

TEST_CASE("what a walk over packed cells returned outlasts writes to the row's other cells") {
  sim::MemoryDisk disk;
  Store store(disk, roomy);
  fill_row(store, "key", 10, "old");
  walk(store, "key");
  const std::vector<CellEntry> cells = walk(store, "key");
  Store::Row(store, Space::Keys, Name("key")).put(Name("new"), "value");
  // These would take the place of freed cells.
  fill_row(store, "other", 10, "new");
  for (int round = 0; round < 2; ++round) walk(store, "other");
  for (const CellEntry& cell : cells) CHECK(cell.value == "old");
  CHECK(walk(store, "key").size() == 11);
}

TEST_CASE("packing stops at the cache's bound, and changed rows give their packed cells up") {
  sim::MemoryDisk disk;
  Store store(disk, roomy);
  constexpr int keys = 1000;
  for (int key = 0; key < keys; ++key) fill_row(store, std::to_string(key), 3, std::string(1000, 'v'));
  store.checkpoint("", keep_all);
  store.await_checkpoint();
  store.checkpoint("", keep_all);
  store.await_checkpoint();
  for (int key = 0; key < keys; ++key) Store::Row(store, Space::Keys, Name(std::to_string(key))).set_head("changed");
  for (int key = 0; key < keys; ++key) {
    for (int round = 0; round < 2; ++round) REQUIRE(walk(store, std::to_string(key)).size() == 3);
  }
  CHECK(store.cache_bytes() > roomy.cache_bytes);
  CHECK(store.cache_bytes() < roomy.cache_bytes + 4096);
  // One trim may only mark what the next drops.
  for (int round = 0; round < 10; ++round) store.trim();
  CHECK(store.cache_bytes() <= roomy.cache_bytes);
}

TEST_CASE("a flipped byte anywhere in the table is found after a start, without anyone reading it") {
  sim::MemoryDisk disk;
  {
    Store store(disk, roomy);
    write_and_checkpoint(store, 50, "value");
  }
  for (std::uint64_t offset = 0; offset < disk.size_of(sim::MemoryDisk::table_name); offset += 37) {
    const auto damaged = disk.copy();
    damaged->flip_byte(sim::MemoryDisk::table_name, offset);
    const auto start = [&] {
      Store store(*damaged, roomy);
      damaged->finish_work();
      store.maintain();
    };
    CHECK_THROWS_AS(start(), Damage);
  }
}

TEST_CASE("a checkpoint that finds the disk full ends once there is room") {
  sim::MemoryDisk disk;
  Store store(disk, roomy);
  disk.fill(6000);
  CHECK_THROWS_AS(write_and_checkpoint(store, 100, std::string(200, 'v')), DiskFull);
  CHECK(Store::Row(store, Space::Keys, Name("7")).head().size() == 200);
  disk.make_room();
  store.await_checkpoint();
  CHECK(store.snapshot().cursor().find_row({Space::Keys, Name("7")}));
}

}  // namespace tally
