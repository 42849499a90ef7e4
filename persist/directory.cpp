#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <system_error>

#include "persist/disk.hpp"
#include "persist/lmdb_table.hpp"
#include "persist/thread_worker.hpp"

namespace tally {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
constexpr std::string_view format_prefix = "tally format ";
constexpr const char* format_file = "FORMAT";
constexpr std::string_view table_file = "data.mdb";

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error = errno) {
  const std::string message =
      fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT) throw DiskFull(message);
  throw StorageError(message);
}

class PosixFile final : public File {
 public:
  PosixFile(fs::path path, int flags)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
    struct stat status {};
    if (descriptor_ < 0 || ::fstat(descriptor_, &status) != 0) fail("open", path_);
    size_ = static_cast<std::uint64_t>(status.st_size);
  }
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { ::close(descriptor_); }

  [[nodiscard]] std::uint64_t size() const override { return size_; }

  std::string read(std::uint64_t offset, std::size_t count) override {
    std::string bytes(std::min(count, size_ - std::min(offset, size_)), '\0');
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t got =
          ::pread(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
      if (got < 0) fail("read", path_);
      if (got == 0) bytes.resize(done);
      done += static_cast<std::size_t>(got);
    }
    return bytes;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t put = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (put < 0) fail("write", path_);
      bytes.remove_prefix(static_cast<std::size_t>(put));
      offset += static_cast<std::uint64_t>(put);
      size_ = std::max(size_, offset);
    }
  }

  void allocate(std::uint64_t offset, std::size_t count) override {
    const int error = ::posix_fallocate(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(count));
    if (error != 0) fail("extend", path_, error);
    size_ = std::max(size_, offset + count);
  }

  void truncate(std::uint64_t size) override {
    if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("truncate", path_);
    size_ = size;
  }

  void sync() override {
    if (::fdatasync(descriptor_) == 0) return;
    // Never DiskFull, which callers would try again: the kernel may have dropped the data.
    throw StorageError(fmt::format("cannot sync {}: {}", path_.string(), std::generic_category().message(errno)));
  }

  bool try_lock() const { return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

 private:
  fs::path path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

fs::path make_directory(const std::string& name) {
  fs::path path = fs::absolute(name);
  std::error_code error;
  if (fs::create_directories(path, error)) {
    fs::permissions(path, fs::perms::owner_all, error);
    PosixFile(path / "..", O_RDONLY | O_DIRECTORY).sync();
  }
  if (error) fail("create the data directory", path, error.value());
  return path;
}

class Directory final : public Disk {
 public:
  explicit Directory(const std::string& path) : path_(make_directory(path)), directory_(path_, O_RDONLY | O_DIRECTORY) {
    if (!directory_.try_lock()) {
      throw StorageError(
          fmt::format("the data directory {} is locked: another tally process is using it", path_.string()));
    }
    if (::access(path_.c_str(), W_OK) != 0) fail("write to the data directory", path_);
    check_format();
  }

  std::unique_ptr<File> open(const std::string& name) override {
    auto file = std::make_unique<PosixFile>(path_ / name, O_RDWR | O_CREAT);
    if (file->size() == 0) directory_.sync();
    return file;
  }

  void remove(const std::string& name) override {
    if (::unlink((path_ / name).c_str()) == 0) return directory_.sync();
    if (errno != ENOENT) fail("remove", path_ / name);
  }

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    for (const fs::path& file : fs::directory_iterator(path_)) {
      const std::string name = file.filename();
      if (name != format_file && !name.starts_with(table_file)) names.push_back(name);
    }
    return names;
  }

  std::uint64_t used_bytes() override {
    std::uint64_t bytes = 0;
    std::error_code error;
    for (const auto& file : fs::directory_iterator(path_, error)) {
      const std::uintmax_t size = file.file_size(error);
      if (!error) bytes += size;
    }
    return bytes;
  }

  std::unique_ptr<Table> open_table() override {
    auto table = open_lmdb_table(path_ / table_file);
    directory_.sync();
    return table;
  }

  void set_table_aside() override {
    const fs::path table = path_ / table_file;
    if (::rename(table.c_str(), (table.string() + ".damaged").c_str()) != 0 && errno != ENOENT) fail("rename", table);
    directory_.sync();
  }

  std::unique_ptr<Worker> start_worker(std::function<bool()> step) override {
    return std::make_unique<ThreadWorker>(std::move(step));
  }

 private:
  void check_format() {
    const auto file = open(format_file);
    if (file->size() == 0) {
      file->write(0, fmt::format("{}{}\n", format_prefix, format_version));
      return file->sync();
    }
    const std::string text = file->read(0, 64);
    int version = 0;
    if (text.starts_with(format_prefix))
      std::from_chars(text.data() + format_prefix.size(), text.data() + text.size(), version);
    if (version < 1) throw StorageError(fmt::format("{} does not name a Tally format", (path_ / format_file).string()));
    if (version > format_version) {
      throw StorageError(
          fmt::format("the data directory {} has the newer format {}, and this release reads up to {}: upgrade tally",
                      path_.string(), version, format_version));
    }
  }

  fs::path path_;
  PosixFile directory_;
};

}  // namespace

std::unique_ptr<Disk> open_directory(const std::string& path) { return std::make_unique<Directory>(path); }

}  // namespace tally
