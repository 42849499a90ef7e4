#include "persist/journal.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "persist/record.hpp"

namespace tally {
namespace {

using Position = Journal::Position;

constexpr std::string_view segment_prefix = "journal-";
constexpr std::size_t kept_buffer_bytes = 16 << 20;

std::string segment_name(Position base) { return fmt::format("{}{:016x}", segment_prefix, base); }

std::string damage_at(Position base, Position position) {
  return fmt::format("{} is damaged at byte {}", segment_name(base), position - base);
}

std::map<Position, std::unique_ptr<File>> open_segments(Disk& disk) {
  std::map<Position, std::unique_ptr<File>> segments;
  for (const std::string& name : disk.list()) {
    if (!name.starts_with(segment_prefix)) continue;
    Position base = 0;
    std::from_chars(name.data() + segment_prefix.size(), name.data() + name.size(), base, 16);
    if (name == segment_name(base)) segments.emplace(base, disk.open(name));
  }
  return segments;
}

/// The offset after the last of the valid records that follow one another from `offset`.
std::uint64_t valid_length(File& file, Position base, std::uint64_t offset) {
  while (const auto body = read_record(file, base, offset)) offset += record_header_bytes + body->size();
  return offset;
}

/// What a failed sync left in memory can still be read, but no later sync would write it unless it is written again.
void rewrite_last_record(File& file, Position base, std::uint64_t offset) {
  std::uint64_t last = offset;
  while (const auto body = read_record(file, base, offset))
    last = std::exchange(offset, offset + record_header_bytes + body->size());
  if (offset != last) file.write(last, file.read(last, offset - last));
}

void each_entry(std::string_view body, FunctionRef<void(std::string_view)> visit) {
  for (ByteReader in(body); !in.done();) visit(in.text());
}

}  // namespace

Journal::Journal(Disk& disk, std::size_t segment_bytes, Position needed)
    : disk_(disk), segment_bytes_(segment_bytes), segments_(open_segments(disk)), end_(needed) {
  begin_record(pending_);
  if (segments_.empty() && needed == 0) start_segment();
  if (segments_.empty() || begin() > needed) throw JournalDamage("the start of the journal is missing", needed);
  for (auto segment = segments_.begin(); segment != segments_.end(); ++segment) {
    const auto& [base, file] = *segment;
    const auto next = std::next(segment);
    const bool is_last = next == segments_.end();
    end_ = base + valid_length(*file, base, 0);
    if (!is_last && next->first <= needed) {
      if (end_ != next->first) intact_from_ = next->first;
      continue;
    }
    if (end_ < needed && needed - base <= file->size()) {
      intact_from_ = needed;
      end_ = base + valid_length(*file, base, needed - base);
    }
    if (is_last ? end_ < needed || find_record(*file, base, end_ - base) : end_ != next->first) {
      throw JournalDamage(damage_at(base, end_), needed);
    }
  }
  trim(intact_from_);
  rewrite_last_record(last_file(), last_base(), std::max(needed, last_base()) - last_base());
  // After a crash of the process alone, what was just read may not have reached the disk yet.
  last_file().truncate(end_ - last_base());
  last_file().sync();
  allocated_ = end_;
}

Position Journal::read(Position position, Visitor visit) {
  const auto& [base, file] = *std::prev(segments_.upper_bound(position));
  const auto body = read_record(*file, base, position - base);
  if (!body) throw JournalDamage(damage_at(base, position), position);
  each_entry(*body, [&](std::string_view entry) { visit(position, entry); });
  return position + record_header_bytes + body->size();
}

void Journal::start_segment() {
  auto file = disk_.open(segment_name(end_));
  segments_.emplace(end_, std::move(file));
  allocated_ = end_;
}

/// Writes zeros ahead of the end. That claims the room, and spares most syncs an update of the file's size. Large
/// records gain more from not being written twice.
bool Journal::extend(std::size_t bytes) {
  static const std::string zeros(largest_step, '\0');
  const std::string_view step = std::string_view(zeros).substr(0, growth_step());
  try {
    for (; end_ + pending_.size() + bytes > allocated_; allocated_ += step.size()) {
      const std::uint64_t offset = allocated_ - last_base();
      last_record_bytes_ < step.size() / 4 ? last_file().write(offset, step)
                                           : last_file().allocate(offset, step.size());
    }
    return true;
  } catch (const DiskFull&) {
    return false;
  }
}

void Journal::append(std::string_view entry) { pending_.text(entry); }

bool Journal::has_pending() const { return pending_.size() > record_header_bytes; }

void Journal::write_pending() {
  end_record(pending_, end_);
  last_file().write(end_ - last_base(), pending_.view());
  last_file().sync();
  end_ += last_record_bytes_ = pending_.size();
  allocated_ = std::max(allocated_, end_);
  confirmed_ = !has_pending();
  pending_.reset(kept_buffer_bytes);
  begin_record(pending_);
}

void Journal::sync() {
  if (!has_pending()) return;
  write_pending();
  if (end_ - last_base() < segment_bytes_) return;
  last_file().truncate(end_ - last_base());
  allocated_ = end_;
  try {
    start_segment();
  } catch (const DiskFull&) {
    // This segment serves until there is room for another.
  }
}

void Journal::confirm() {
  if (!confirmed_ && !has_pending() && reserve(0)) write_pending();
}

void Journal::trim(Position before) {
  while (segments_.size() > 1 && std::next(segments_.begin())->first <= before) {
    const std::string name = segment_name(segments_.begin()->first);
    segments_.erase(segments_.begin());
    disk_.remove(name);
  }
}

void Journal::salvage(Disk& disk, FunctionRef<void(std::string_view entry)> visit) {
  for (const auto& [base, file] : open_segments(disk)) {
    for (std::optional<std::uint64_t> offset = 0; offset;) {
      if (const auto body = read_record(*file, base, *offset)) {
        each_entry(*body, visit);
        *offset += record_header_bytes + body->size();
      } else {
        offset = find_record(*file, base, *offset);
      }
    }
  }
}

void Journal::restart(Disk& disk, Position position) {
  for (const std::string& name : disk.list()) {
    if (name.starts_with(segment_prefix)) disk.remove(name);
  }
  disk.open(segment_name(position));
}

}  // namespace tally
