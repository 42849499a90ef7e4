// Whatever happens to a journal's files, reading them reports damage or gives entries that were written, in order.
// Random bytes would never pass a checksum, so the input is a script that writes a journal and then harms it.

#include "persist/journal.hpp"

#include <algorithm>
#include <cstdlib>

#include "persist/record.hpp"
#include "tools/sim/memory_disk.hpp"

namespace tally {
namespace {

constexpr std::size_t segment_bytes = 128;

class Trial {
 public:
  explicit Trial(std::string_view script) : script_(script) {}

  void run() {
    write();
    const Journal::Position needed = starts_[pick(starts_.size() - 1)];
    for (std::size_t harms = pick(4); harms > 0; --harms) harm();
    try {
      Journal::salvage(disk_, [](std::string_view /*entry*/) {});
      read(needed);
    } catch (const Damage&) {
      if (!is_harmed_) std::abort();
    } catch (const Malformed&) {
      if (!is_forged_) std::abort();
    }
  }

 private:
  /// A script that has run out picks zeros.
  std::size_t pick(std::size_t most) { return script_.left() < 2 ? 0 : script_.fixed<std::uint16_t>() % (most + 1); }
  std::string bytes() {
    const std::size_t wanted = pick(200);
    return std::string(script_.raw(std::min(wanted, script_.left())));
  }

  void write() {
    Journal journal(disk_, segment_bytes, 0);
    for (std::size_t records = pick(12); records > 0; --records) {
      for (std::size_t entries = 1 + pick(2); entries > 0; --entries) {
        written_.push_back(bytes());
        if (!journal.reserve(written_.back().size())) std::abort();
        journal.append(written_.back());
      }
      journal.sync();
      starts_.push_back(journal.end());
    }
    if (pick(1) == 1) journal.confirm();
  }

  void harm() {
    const std::vector<std::string> names = disk_.list();
    if (names.empty()) return;
    is_harmed_ = true;
    const std::string& name = names[pick(names.size() - 1)];
    const std::size_t kind = pick(3);
    if (kind == 0) return disk_.remove(name);
    const std::unique_ptr<File> file = disk_.open(name);
    const std::uint64_t offset = pick(file->size());
    if (kind == 1) return file->truncate(offset);
    const std::string junk = bytes();
    if (kind == 2 && !junk.empty()) return file->write(offset, junk);
    Bytes record;
    begin_record(record);
    record.raw(junk);
    end_record(record, std::stoull(name.substr(name.find('-') + 1), nullptr, 16) + offset);
    file->write(offset, record.view());
    is_forged_ = true;
  }

  void read(Journal::Position needed) {
    Journal journal(disk_, segment_bytes, needed);
    std::vector<std::string> found;
    const auto keep = [&](Journal::Position /*position*/, std::string_view entry) { found.emplace_back(entry); };
    for (Journal::Position at = journal.begin(); at < journal.end();) at = journal.read(at, keep);
    if (!is_harmed_ && found != written_) std::abort();
    if (!is_forged_ && !found.empty() && std::ranges::search(written_, found).empty()) std::abort();
  }

  ByteReader script_;
  sim::MemoryDisk disk_;
  std::vector<std::string> written_;
  std::vector<Journal::Position> starts_{0};
  bool is_harmed_ = false;
  /// A record with a valid checksum was put in.
  bool is_forged_ = false;
};

}  // namespace
}  // namespace tally

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tally::Trial({reinterpret_cast<const char*>(data), size}).run();
  return 0;
}
