// Everything that storage needs from outside. The server passes a real directory; the simulator passes memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tally {

/// The disk failed. Whatever was built on it must be dropped and opened again.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// There was no room. Part of the data may have been written, and the call may be tried again.
class DiskFull : public StorageError {
 public:
  using StorageError::StorageError;
};

/// Stored bytes are not the ones that were written.
class Damage : public StorageError {
 public:
  using StorageError::StorageError;
};

/// Until `sync` returns, a power loss may drop or tear any part of what was written since the last one.
class File {
 public:
  virtual ~File() = default;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// Returns fewer bytes only at the end of the file.
  virtual std::string read(std::uint64_t offset, std::size_t count) = 0;
  /// Throws DiskFull only if the file would grow.
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;
  /// Grows the file with zeros, and claims their room without writing them. Throws DiskFull.
  virtual void allocate(std::uint64_t offset, std::size_t count) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  virtual void sync() = 0;
};

/// An ordered map of bytes with atomic, durable commits.
class Table {
 public:
  struct Entry {
    std::string_view key;
    std::string_view value;
  };

  /// Sees the commits made before its first `seek`, until `release`. Belongs to one thread.
  class Reader {
   public:
    virtual ~Reader() = default;
    /// The first entry at or after `key`. Its bytes stay valid until `release`.
    virtual std::optional<Entry> seek(std::string_view key) = 0;
    virtual void release() = 0;
  };

  virtual ~Table() = default;
  virtual std::unique_ptr<Reader> reader() = 0;

  // One thread at a time writes. If any of these throws, the changes since the last commit are dropped.
  virtual void put(std::string_view key, std::string_view value) = 0;
  /// Erases up to `limit` entries whose keys start with `prefix`, and returns how many.
  virtual std::size_t erase(std::string_view prefix, std::size_t limit) = 0;
  virtual void commit() = 0;
};

/// Runs checkpoints beside the node: on a thread, or whenever the simulator chooses.
class Worker {
 public:
  /// Stops calling the step function.
  virtual ~Worker() = default;
  /// Asks for steps until one returns false.
  virtual void wake() = 0;
  /// Wakes the worker, and returns once a step has ended.
  virtual void await_step() = 0;
};

class Disk {
 public:
  virtual ~Disk() = default;

  /// Creates the file if it is missing. Creating and removing are durable at once.
  virtual std::unique_ptr<File> open(const std::string& name) = 0;
  virtual void remove(const std::string& name) = 0;
  /// The files made with `open`, in any order.
  virtual std::vector<std::string> list() = 0;
  virtual std::uint64_t used_bytes() = 0;

  virtual std::unique_ptr<Table> open_table() = 0;
  /// Moves a damaged table, which must be closed, out of the way. The next one opened is empty.
  virtual void set_table_aside() = 0;

  /// `step` does a bounded piece of work, throws nothing, and returns whether there is more.
  virtual std::unique_ptr<Worker> start_worker(std::function<bool()> step) = 0;
};

/// A real data directory: created if missing, private to its user, and locked until the result is destroyed.
/// Throws StorageError, naming the cause, if it is in use, unwritable or of a newer format.
std::unique_ptr<Disk> open_directory(const std::string& path);

}  // namespace tally
