#include "tools/sim/memory_disk.hpp"

#include <algorithm>
#include <utility>

namespace tally::sim {

class MemoryDisk::OpenFile : public File {
 public:
  OpenFile(MemoryDisk& disk, std::shared_ptr<Content> content) : disk_(disk), content_(std::move(content)) {}

  [[nodiscard]] std::uint64_t size() const override { return content_->readable.size(); }
  std::string read(std::uint64_t offset, std::size_t count) override {
    return content_->readable.substr(std::min(offset, size()), count);
  }
  void write(std::uint64_t offset, std::string_view bytes) override {
    disk_.begin_operation();
    const std::uint64_t end = size() + std::min(disk_.room(), offset + bytes.size());
    const std::string_view fitting = bytes.substr(0, end - std::min(end, offset));
    if (!fitting.empty()) change({offset, std::string(fitting)});
    if (fitting.size() < bytes.size()) throw DiskFull("no space left on the simulated disk");
  }
  void allocate(std::uint64_t offset, std::size_t count) override { write(offset, std::string(count, '\0')); }
  void truncate(std::uint64_t size) override {
    disk_.begin_operation();
    change({size, {}});
  }
  void sync() override {
    disk_.begin_operation();
    const std::vector<Change> changes = std::exchange(content_->unsynced, {});
    if (std::exchange(disk_.sync_fails_, false)) throw StorageError("the simulated disk failed to sync");
    for (const Change& synced : changes) synced.apply_to(content_->durable);
    ++disk_.syncs_;
  }

 private:
  void change(Change made) { content_->unsynced.emplace_back(std::move(made)).apply_to(content_->readable); }

  MemoryDisk& disk_;
  std::shared_ptr<Content> content_;
};

class MemoryDisk::TableReader : public Table::Reader {
 public:
  explicit TableReader(const MemoryDisk& disk) : disk_(disk) {}

  std::optional<Table::Entry> seek(std::string_view key) override {
    if (!snapshot_) snapshot_ = disk_.entries_;
    const auto found = snapshot_->lower_bound(key);
    return found == snapshot_->end() ? std::nullopt : std::optional(Table::Entry{found->first, *found->second});
  }
  void release() override { snapshot_.reset(); }

 private:
  const MemoryDisk& disk_;
  std::shared_ptr<const Entries> snapshot_;
};

class MemoryDisk::OpenTable : public Table {
 public:
  explicit OpenTable(MemoryDisk& disk) : disk_(disk) {}

  std::unique_ptr<Reader> reader() override { return std::make_unique<TableReader>(disk_); }
  void put(std::string_view key, std::string_view value) override {
    growth_ += key.size() + value.size();
    changes_[std::string(key)] = std::make_shared<const std::string>(value);
  }
  std::size_t erase(std::string_view prefix, std::size_t limit) override {
    std::size_t erased = 0;
    for (const Entries* entries : {&changes_, disk_.entries_.get()}) {
      for (auto at = entries->lower_bound(prefix); at != entries->end() && at->first.starts_with(prefix); ++at) {
        if (erased == limit) return erased;
        const auto [change, is_new] = changes_.try_emplace(at->first);
        if (std::exchange(change->second, nullptr) || is_new) ++erased;
      }
    }
    return erased;
  }
  void commit() override {
    const Entries changes = std::exchange(changes_, {});
    const std::uint64_t growth = std::exchange(growth_, 0);
    disk_.begin_operation();
    if (growth > disk_.room()) throw DiskFull("no space left on the simulated disk");
    if (std::exchange(disk_.sync_fails_, false)) throw StorageError("the simulated disk failed to commit");
    Entries& entries = disk_.own_entries();
    for (const auto& [key, value] : changes) {
      if (const auto old = entries.extract(key)) disk_.table_bytes_ -= key.size() + old.mapped()->size();
      if (!value) continue;
      entries.emplace(key, value);
      disk_.table_bytes_ += key.size() + value->size();
    }
    ++disk_.syncs_;
  }

 private:
  MemoryDisk& disk_;
  Entries changes_;  // null where an entry is erased
  std::uint64_t growth_ = 0;
};

class MemoryDisk::SteppedWorker : public Worker {
 public:
  SteppedWorker(MemoryDisk& disk, std::function<bool()> step) : disk_(disk), step_(std::move(step)) {
    disk_.workers_.push_back(this);
  }
  ~SteppedWorker() override { std::erase(disk_.workers_, this); }

  void wake() override { awake_ = true; }
  void await_step() override { awake_ = step_(); }
  [[nodiscard]] bool is_awake() const { return awake_; }

 private:
  MemoryDisk& disk_;
  std::function<bool()> step_;
  bool awake_ = false;
};

void MemoryDisk::Change::apply_to(std::string& content) const {
  if (bytes.empty() || content.size() < offset + bytes.size()) content.resize(offset + bytes.size());
  bytes.copy(content.data() + offset, bytes.size());
}

std::unique_ptr<File> MemoryDisk::open(const std::string& name) {
  if (!files_.contains(name)) {
    begin_operation();
    files_.emplace(name, std::make_shared<Content>());
  }
  return std::make_unique<OpenFile>(*this, files_.at(name));
}

void MemoryDisk::remove(const std::string& name) {
  begin_operation();
  files_.erase(name);
}

std::vector<std::string> MemoryDisk::list() {
  // Backwards, so that nothing comes to rely on a sorted directory.
  std::vector<std::string> names;
  for (auto file = files_.rbegin(); file != files_.rend(); ++file) names.push_back(file->first);
  return names;
}

std::uint64_t MemoryDisk::used_bytes() {
  std::uint64_t used = table_bytes_;
  for (const auto& [name, content] : files_) used += content->readable.size();
  return used;
}

std::unique_ptr<Table> MemoryDisk::open_table() { return std::make_unique<OpenTable>(*this); }

void MemoryDisk::set_table_aside() {
  begin_operation();
  entries_ = std::make_shared<Entries>();
  table_bytes_ = 0;
}

std::unique_ptr<Worker> MemoryDisk::start_worker(std::function<bool()> step) {
  return std::make_unique<SteppedWorker>(*this, std::move(step));
}

bool MemoryDisk::step_workers() {
  const bool had_work = has_work();
  for (SteppedWorker* worker : workers_) {
    if (worker->is_awake()) worker->await_step();
  }
  return had_work;
}

void MemoryDisk::finish_work() {
  while (has_work()) step_workers();
}

bool MemoryDisk::has_work() const { return std::ranges::any_of(workers_, &SteppedWorker::is_awake); }

std::unique_ptr<MemoryDisk> MemoryDisk::copy() const {
  auto twin = std::make_unique<MemoryDisk>();
  for (const auto& [name, content] : files_) {
    twin->files_[name] = std::make_shared<Content>(Content{content->readable, content->readable, {}});
  }
  twin->entries_ = entries_;
  twin->table_bytes_ = table_bytes_;
  return twin;
}

void MemoryDisk::lose_power(Random& random) {
  for (const auto& [name, content] : files_) {
    for (const Change& change : content->unsynced) {
      // Every piece reaches the disk or not on its own, so a later write may stay where an earlier one is lost.
      const auto piece = random.one_of<std::size_t>({1, 16, 64, change.bytes.size() + 1, change.bytes.size() + 1});
      for (std::size_t at = 0; at == 0 || at < change.bytes.size(); at += piece) {
        if (random.chance(60)) Change{change.offset + at, change.bytes.substr(at, piece)}.apply_to(content->durable);
      }
    }
  }
  drop_unsynced();
}

void MemoryDisk::drop_unsynced() {
  for (const auto& [name, content] : files_) {
    content->unsynced.clear();
    content->readable = content->durable;
  }
}

void MemoryDisk::repair() {
  operations_left_ = unlimited;
  halted_ = sync_fails_ = false;
}

std::uint64_t MemoryDisk::size_of(std::string_view name) const {
  if (name != table_name) return files_.at(std::string(name))->readable.size();
  std::uint64_t size = 0;
  for (const auto& [key, value] : *entries_) size += value->size();
  return size;
}

void MemoryDisk::flip_byte(std::string_view name, std::uint64_t offset) {
  const auto flip = [&](std::string& bytes) {
    if (offset < bytes.size()) bytes[offset] = static_cast<char>(~bytes[offset]);
  };
  if (name != table_name) {
    Content& content = *files_.at(std::string(name));
    flip(content.readable);
    return flip(content.durable);
  }
  for (auto& [key, value] : own_entries()) {
    if (offset < value->size()) {
      std::string damaged = *value;
      flip(damaged);
      value = std::make_shared<const std::string>(std::move(damaged));
      return;
    }
    offset -= value->size();
  }
}

void MemoryDisk::begin_operation() {
  halted_ = operations_left_ == 0;
  if (halted_) throw StorageError("the simulated disk has halted");
  --operations_left_;
}

std::uint64_t MemoryDisk::room() { return is_limited() ? capacity_ - std::min(capacity_, used_bytes()) : unlimited; }

MemoryDisk::Entries& MemoryDisk::own_entries() {
  if (entries_.use_count() > 1) entries_ = std::make_shared<Entries>(*entries_);
  return *entries_;
}

}  // namespace tally::sim
