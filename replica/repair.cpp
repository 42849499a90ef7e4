#include "replica/repair.hpp"

#include <fmt/core.h>

#include "persist/record.hpp"
#include "replica/journal_entry.hpp"
#include "replica/scan_spool.hpp"

namespace tally {
namespace {

constexpr const char* damage_file = "damage-found";
constexpr const char* salvage_file = "salvaged-batches";

bool has_file(Disk& disk, const std::string& name) { return std::ranges::count(disk.list(), name) != 0; }

struct Readable {
  std::vector<Member> members;
  /// Replaying it gives back everything.
  bool is_whole = true;
};

Readable survey_journal(const Config& config, Disk& disk) {
  Readable readable;
  Journal::salvage(disk, [&](std::string_view entry) {
    if (tag_of(entry) == JournalTag::Members) readable.members = decode<std::vector<Member>>(entry.substr(1));
    if (tag_of(entry) == JournalTag::MergeBegin) readable.is_whole = false;
  });
  try {
    if (Journal(disk, config.tuning.journal_segment_bytes, 0).end() == 0) readable.is_whole = false;
  } catch (const JournalDamage&) {
    readable.is_whole = false;
  }
  return readable;
}

void save_batches(Disk& disk) {
  const auto file = disk.open(salvage_file);
  // An earlier repair may not have finished.
  std::uint64_t end = 0;
  while (const auto batch = read_record(*file, 0, end)) end += record_header_bytes + batch->size();
  Bytes record;
  Journal::salvage(disk, [&](std::string_view entry) {
    if (tag_of(entry) != JournalTag::Batch) return;
    begin_record(record);
    record.raw(entry);
    end_record(record, end);
    file->write(end, record.view());
    end += record.size();
  });
  file->sync();
}

/// `table_is_good_until` is the journal position of a table that can stay.
std::unique_ptr<Replica> repair(const Config& config, Disk& disk, Host& host, std::string_view cause,
                                std::optional<Journal::Position> table_is_good_until) {
  Readable readable = survey_journal(config, disk);
  const bool has_peers = !config.seeds.empty() || !std::ranges::all_of(readable.members, &Member::gone);
  if (!has_peers && !readable.is_whole) {
    throw StorageError(
        fmt::format("the data is damaged ({}), and there is no peer to repair it from: restore a backup, or --join a "
                    "node that has the data",
                    cause));
  }
  host.log(LogLevel::Error,
           fmt::format("the data is damaged ({}): repairing it from the journal and from peers", cause));
  save_batches(disk);
  if (!table_is_good_until) disk.set_table_aside();
  Journal::restart(disk, table_is_good_until.value_or(0));
  disk.remove(damage_file);
  auto replica = std::make_unique<Replica>(config, disk, host);
  if (replica->stored_members().empty()) replica->store_members(std::move(readable.members));
  ++replica->figures().damage;
  return replica;
}

}  // namespace

std::unique_ptr<Replica> open_or_repair(const Config& config, Disk& disk, Host& host) {
  constexpr std::size_t longest_cause = 500;
  if (has_file(disk, damage_file))
    return repair(config, disk, host, disk.open(damage_file)->read(0, longest_cause), {});
  try {
    return std::make_unique<Replica>(config, disk, host);
  } catch (const JournalDamage& damage) {
    return repair(config, disk, host, damage.what(), damage.needed);
  } catch (const Damage& damage) {
    return repair(config, disk, host, damage.what(), {});
  } catch (const Malformed& malformed) {
    return repair(config, disk, host, malformed.what(), {});
  }
}

void note_damage(Disk& disk, const Damage& damage) {
  const auto file = disk.open(damage_file);
  file->write(0, damage.what());
  file->sync();
}

Salvage::Salvage(Replica& replica) : replica_(replica) {
  if (has_file(replica.disk(), salvage_file)) file_ = replica.disk().open(salvage_file);
}

bool Salvage::apply(std::size_t most_bytes) {
  for (std::size_t bytes = 0; file_ && bytes < most_bytes;) {
    if (!next_) next_ = read_record(*file_, 0, offset_);
    if (!next_) {
      // The file goes only once the journal has synced what was taken from it.
      if (replica_.journal().has_pending()) return true;
      file_.reset();
      replica_.disk().remove(salvage_file);
    } else if (replica_.receive(Batch(*next_)) == Replica::Arrival::Early) {
      return false;
    } else {
      bytes += next_->size();
      offset_ += record_header_bytes + std::exchange(next_, std::nullopt)->size();
    }
  }
  return file_ != nullptr;
}

}  // namespace tally
