#include "replica/scan_spool.hpp"

#include "persist/archive.hpp"
#include "persist/record.hpp"
#include "replica/config.hpp"

namespace tally {

ScanSpool::ScanSpool(Disk& disk, VersionVector asked) : file_(disk.open(spool_file)), asked_(std::move(asked)) {
  file_->truncate(0);
}

bool ScanSpool::add(std::string_view chunk) {
  const ScanChunk parsed(chunk);
  check(parsed);
  if (!parsed.entries.empty() || parsed.last) {
    Bytes record;
    begin_record(record);
    record.raw(chunk);
    end_record(record, size_);
    file_->write(size_, record.view());
    size_ += record.size();
    // Syncing as it grows keeps the last sync, and the journal's syncs beside it, short.
    file_->sync();
  }
  return parsed.last;
}

void ScanSpool::check(const ScanChunk& chunk) {
  if (chunk.header) {
    if (header_) throw Malformed("a scan has two headers");
    header_ = chunk.header;
    theirs_ = header_->vector();
    const auto is_possible = [](Stamp stamp) { return stamp.time < LamportClock::limit; };
    if (!theirs_.covers(header_->heads) || !theirs_.covers(header_->horizon) ||
        !std::ranges::all_of(theirs_, is_possible)) {
      throw Malformed("a scan has impossible times");
    }
  }
  if (!header_ && (chunk.last || !chunk.entries.empty())) throw Malformed("a scan lacks its header");
  ScanEntry entry;
  bool has_key = false;
  for (InputArchive in(chunk.entries); !in.done();) {
    in >> entry;
    has_key = has_key || entry.opens;
    if (!has_key || !is_replicated(entry.space) || entry.key.size() > max_stored_name_bytes ||
        entry.member.value_or("").size() > max_stored_name_bytes) {
      throw Malformed("a scan names an impossible key or member");
    }
    if (!std::ranges::is_sorted(entry.cell, {}, &Slot::stamp)) throw Malformed("a scan's cell is out of order");
    for (const Slot& slot : entry.cell) {
      if (!theirs_.covers(slot.stamp)) throw Malformed("a scan has a fact beyond its vector");
      if (!asked_.covers(slot.stamp)) validate({slot.kind, slot.value});
    }
  }
}

}  // namespace tally
