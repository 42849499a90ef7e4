#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "persist/disk.hpp"
#include "tools/sim/random.hpp"

namespace tally::sim {

/// A disk in memory that fails when told to. It belongs to one thread, and outlives all that is opened on it.
///
/// Dropping a node and opening another is a process crash: unsynced writes can be read, and are still unsynced.
class MemoryDisk : public Disk {
 public:
  /// The name of the table in `flip_byte` and `size_of`.
  static constexpr std::string_view table_name = "(table)";

  MemoryDisk() = default;
  MemoryDisk(const MemoryDisk&) = delete;
  MemoryDisk& operator=(const MemoryDisk&) = delete;

  std::unique_ptr<File> open(const std::string& name) override;
  void remove(const std::string& name) override;
  std::vector<std::string> list() override;
  std::uint64_t used_bytes() override;
  std::unique_ptr<Table> open_table() override;
  void set_table_aside() override;
  std::unique_ptr<Worker> start_worker(std::function<bool()> step) override;

  /// Runs one step of each worker that was woken. False if there was none.
  bool step_workers();
  void finish_work();
  [[nodiscard]] bool has_work() const;

  /// What a snapshot of the file system would hold now, all of it durable.
  [[nodiscard]] std::unique_ptr<MemoryDisk> copy() const;
  /// Keeps, drops or tears each unsynced write. Nothing may be open.
  void lose_power(Random& random);
  /// The harshest power loss: no unsynced write stays.
  void drop_unsynced();
  /// Lets this many changes and syncs through. From the next one until `repair`, each throws StorageError and does
  /// nothing, which leaves the disk as a crash at that moment would.
  void halt_after(std::uint64_t operations) { operations_left_ = operations; }
  [[nodiscard]] bool has_halted() const { return halted_; }
  /// The next sync or commit throws. As on Linux, what it failed to write can still be read, and no later sync writes
  /// it.
  void fail_next_sync() { sync_fails_ = true; }
  /// Growing by more than `room` bytes throws DiskFull.
  void fill(std::uint64_t room = 0) { capacity_ = used_bytes() + room; }
  void make_room() { capacity_ = unlimited; }
  [[nodiscard]] bool is_limited() const { return capacity_ != unlimited; }
  /// Ends `halt_after` and `fail_next_sync`.
  void repair();

  /// For the table, the bytes of its values, counted in the order of their keys.
  [[nodiscard]] std::uint64_t size_of(std::string_view name) const;
  void flip_byte(std::string_view name, std::uint64_t offset);
  /// Syncs and commits that succeeded.
  [[nodiscard]] std::uint64_t syncs() const { return syncs_; }

 private:
  class OpenFile;
  class OpenTable;
  class TableReader;
  class SteppedWorker;

  /// A write, or without bytes a truncation to `offset`.
  struct Change {
    std::uint64_t offset = 0;
    std::string bytes;

    void apply_to(std::string& content) const;
  };
  struct Content {
    std::string readable;
    std::string durable;
    std::vector<Change> unsynced;
  };
  using Entries = std::map<std::string, std::shared_ptr<const std::string>, std::less<>>;

  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  void begin_operation();
  [[nodiscard]] std::uint64_t room();
  /// Readers and copies of the disk keep the entries that they have.
  Entries& own_entries();

  std::map<std::string, std::shared_ptr<Content>, std::less<>> files_;
  std::shared_ptr<Entries> entries_ = std::make_shared<Entries>();
  std::uint64_t table_bytes_ = 0;
  std::vector<SteppedWorker*> workers_;
  std::uint64_t capacity_ = unlimited;
  std::uint64_t operations_left_ = unlimited;
  std::uint64_t syncs_ = 0;
  bool halted_ = false;
  bool sync_fails_ = false;
};

}  // namespace tally::sim
