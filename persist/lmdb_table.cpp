#include "persist/lmdb_table.hpp"

#include <fmt/core.h>
#include <lmdb.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

namespace tally {
namespace {

void check(int result) {
  if (result == MDB_SUCCESS) return;
  const std::string message = fmt::format("LMDB: {}", mdb_strerror(result));
  switch (result) {
    case ENOSPC:
    case EDQUOT:
    case EIO:  // also what LMDB makes of a short write
    case MDB_MAP_FULL:
      throw DiskFull(message);
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
    case MDB_INVALID:
    case MDB_VERSION_MISMATCH:
    case MDB_INCOMPATIBLE:
    case MDB_CURSOR_FULL:
    case MDB_BAD_TXN:
      throw Damage(message);
    default:
      throw StorageError(message);
  }
}

MDB_val to_val(std::string_view bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }
std::string_view to_view(MDB_val val) { return {static_cast<const char*>(val.mv_data), val.mv_size}; }

std::optional<Table::Entry> seek_with(MDB_cursor* cursor, std::string_view key) {
  MDB_val found = to_val(key);
  MDB_val value{};
  const int result = mdb_cursor_get(cursor, &found, &value, MDB_SET_RANGE);
  if (result == MDB_NOTFOUND) return std::nullopt;
  check(result);
  return Table::Entry{to_view(found), to_view(value)};
}

/// The map costs address space only, and cannot be resized under readers, so it is as large as the file could get.
std::size_t map_bytes(const std::string& path) {
  constexpr std::uintmax_t least = std::uintmax_t{4} << 30;
  constexpr std::uintmax_t most = std::uintmax_t{16} << 40;
  return std::clamp(std::filesystem::space(std::filesystem::path(path).parent_path()).capacity, least, most);
}

class LmdbReader final : public Table::Reader {
 public:
  LmdbReader(MDB_env* env, MDB_dbi database) {
    check(mdb_txn_begin(env, nullptr, MDB_RDONLY, &transaction_));
    check(mdb_cursor_open(transaction_, database, &cursor_));
    mdb_txn_reset(transaction_);
  }
  ~LmdbReader() override {
    mdb_cursor_close(cursor_);
    mdb_txn_abort(transaction_);
  }

  std::optional<Table::Entry> seek(std::string_view key) override {
    if (!active_) {
      check(mdb_txn_renew(transaction_));
      active_ = true;
      check(mdb_cursor_renew(transaction_, cursor_));
    }
    return seek_with(cursor_, key);
  }

  void release() override {
    if (std::exchange(active_, false)) mdb_txn_reset(transaction_);
  }

 private:
  MDB_txn* transaction_ = nullptr;
  MDB_cursor* cursor_ = nullptr;
  bool active_ = false;
};

class LmdbTable final : public Table {
 public:
  explicit LmdbTable(const std::string& path) {
    MDB_env* env = nullptr;
    check(mdb_env_create(&env));
    env_.reset(env);
    check(mdb_env_set_mapsize(env, map_bytes(path)));
    check(mdb_env_open(env, path.c_str(), MDB_NOSUBDIR | MDB_NOTLS, 0600));
    MDB_txn* transaction = nullptr;
    check(mdb_txn_begin(env, nullptr, MDB_RDONLY, &transaction));
    const int result = mdb_dbi_open(transaction, nullptr, 0, &database_);
    mdb_txn_abort(transaction);
    check(result);
    check_file_is_whole(path);
  }

  std::unique_ptr<Reader> reader() override { return std::make_unique<LmdbReader>(env_.get(), database_); }

  void put(std::string_view key, std::string_view value) override {
    Transaction transaction = take_transaction();
    MDB_val key_val = to_val(key);
    MDB_val value_val = to_val(value);
    check(mdb_put(transaction.get(), database_, &key_val, &value_val, 0));
    transaction_ = std::move(transaction);
  }

  std::size_t erase(std::string_view prefix, std::size_t limit) override {
    Transaction transaction = take_transaction();
    MDB_cursor* cursor = nullptr;  // closed with its transaction
    check(mdb_cursor_open(transaction.get(), database_, &cursor));
    std::size_t erased = 0;
    for (; erased < limit; ++erased) {
      const auto entry = seek_with(cursor, prefix);
      if (!entry || !entry->key.starts_with(prefix)) break;
      check(mdb_cursor_del(cursor, 0));
    }
    transaction_ = std::move(transaction);
    return erased;
  }

  void commit() override {
    if (transaction_) check(mdb_txn_commit(transaction_.release()));
  }

 private:
  using Transaction = std::unique_ptr<MDB_txn, decltype(&mdb_txn_abort)>;

  /// Whoever takes it puts it back on success, so that an exception aborts it.
  Transaction take_transaction() {
    if (transaction_) return std::move(transaction_);
    MDB_txn* transaction = nullptr;
    check(mdb_txn_begin(env_.get(), nullptr, 0, &transaction));
    return {transaction, mdb_txn_abort};
  }

  /// Reading past the end of a truncated file would be a SIGBUS. LMDB may leave a few free pages at the end unwritten.
  void check_file_is_whole(const std::string& path) {
    constexpr std::size_t unwritten_pages_allowed = 64;
    MDB_envinfo info{};
    MDB_stat stat{};
    check(mdb_env_info(env_.get(), &info));
    check(mdb_env_stat(env_.get(), &stat));
    if (std::filesystem::file_size(path) / stat.ms_psize + unwritten_pages_allowed < info.me_last_pgno) {
      throw Damage(fmt::format("{} is cut short", path));
    }
  }

  std::unique_ptr<MDB_env, decltype(&mdb_env_close)> env_{nullptr, mdb_env_close};
  MDB_dbi database_ = 0;
  Transaction transaction_{nullptr, mdb_txn_abort};
};

}  // namespace

std::unique_ptr<Table> open_lmdb_table(const std::string& path) { return std::make_unique<LmdbTable>(path); }

}  // namespace tally
