#pragma once

#include <memory>
#include <optional>

#include "persist/journal.hpp"
#include "replica/batch_index.hpp"
#include "replica/config.hpp"
#include "replica/host.hpp"
#include "replica/keyspace.hpp"
#include "replica/member.hpp"

namespace tally {

class ScanMerge;
struct ScanHeader;
struct ScanSnapshot;

/// One node's copy of the data, and its durability: everything that changes the keyspace goes to the journal, and
/// a checkpoint plus the journal after it give the keyspace back.
class Replica {
 public:
  enum class Arrival { Applied, Known, Early };

  struct Figures {
    std::uint64_t syncs = 0;
    std::uint64_t sync_micros = 0;
    std::uint64_t checkpoints = 0;
    std::uint64_t scans_merged = 0;
    std::uint64_t damage = 0;
  };

  /// Recovers. Throws Damage: see repair.hpp.
  Replica(const Config& config, Disk& disk, Host& host);
  ~Replica();

  [[nodiscard]] Keyspace& keyspace() { return keyspace_; }
  [[nodiscard]] const History& history() const { return history_; }
  /// Without this turn's own writes, which join it at the commit.
  [[nodiscard]] const VersionVector& vector() const { return history_.vector(); }
  [[nodiscard]] WriterId writer() const { return batch_.writer(); }
  /// Covers all that this node has written since it started, this turn included.
  [[nodiscard]] VersionVector own_writes() const;
  /// A short vector such that whoever covers it has all that this node has, this turn included.
  [[nodiscard]] VersionVector frontier() const { return batch_.empty() ? history_.heads() : own_writes(); }
  [[nodiscard]] std::uint64_t digest() { return keyspace_.totals().digest; }
  /// A scan is being merged, so some keys show it and some do not yet.
  [[nodiscard]] bool is_catching_up() const { return merge_ != nullptr; }
  /// Only while it is catching up.
  [[nodiscard]] const ScanMerge& merge() const { return *merge_; }

  /// The wall clock as of the last `read_clock`.
  [[nodiscard]] Millis now() const { return keyspace_.now(); }
  void read_clock() { keyspace_.set_now(host_.wall_time() + skew_); }
  void set_skew(Millis skew);

  /// Call before writing about this many bytes. If it returns false, the disk is full: write nothing.
  [[nodiscard]] bool reserve(std::size_t bytes) {
    return (!disk_full_ && journal_.reserve(room_for(bytes))) || reserve_on_full_disk(bytes);
  }
  [[nodiscard]] bool is_disk_full() const { return disk_full_; }

  /// Ends the open batch. Never call it within a command or a transaction, which must arrive whole.
  void seal();
  /// Applies another writer's batch if its causes are here and there is room. Throws Malformed, with nothing changed.
  Arrival receive(const Batch& batch);
  /// This node's batches since the last call.
  std::vector<Frame> take_sealed() { return std::exchange(sealed_, {}); }
  [[nodiscard]] Journal& journal() { return journal_; }
  [[nodiscard]] const BatchIndex& batch_index() const { return batch_index_; }

  /// Filled in by the next checkpoint. Not during a catch-up.
  std::shared_ptr<const ScanSnapshot> request_snapshot();
  /// False until a checkpoint has made the last scan's spool file needless.
  [[nodiscard]] bool is_spool_free() const { return !merge_ && !spool_needed_until_; }
  /// The spool holds this scan whole. `commit` merges a slice each turn.
  void begin_merge(const ScanHeader& header);

  [[nodiscard]] const std::vector<Member>& stored_members() const { return members_; }
  void store_members(std::vector<Member> others);

  /// Ends a turn. Afterwards all that is in the keyspace is on disk.
  void commit();
  /// Another turn should follow soon.
  [[nodiscard]] bool awaits_checkpoint() const { return next_snapshot_ || written_snapshot_ || spool_needed_until_; }
  /// Makes this writer's last batch, if it wrote any. No write may follow.
  void end_writer();
  /// Writes a checkpoint and waits for it, so that the next start has nothing to replay.
  void checkpoint_now();

  [[nodiscard]] Disk& disk() { return disk_; }
  [[nodiscard]] Figures& figures() { return figures_; }

 private:
  [[nodiscard]] std::size_t room_for(std::size_t bytes) const {
    constexpr std::size_t header_room = 256;
    const std::size_t changes = batch_.size_bytes() + 2 * bytes;
    return changes + changes / 128 + header_room + history_.heads().size() * sizeof(Stamp);
  }
  bool reserve_on_full_disk(std::size_t bytes);
  Journal::Position load_checkpoint();
  void replay();
  void replay_entry(std::string_view entry);
  void apply(const Batch& batch, std::string_view changes);
  void advance(const BatchHeader& header);
  void append(std::string_view batch, const BatchHeader& header);
  void start_merge(const ScanHeader& header);
  void merge_slice();
  void end_merge();
  void sync();
  void tend_checkpoints();
  void start_checkpoint(Journal::Position position);
  void end_checkpoint();
  void trim_journal(std::size_t kept_bytes);

  const Config& config_;
  Disk& disk_;
  Host& host_;
  Store store_;
  History history_;
  BatchBuilder batch_;
  Keyspace keyspace_;
  std::vector<Member> members_;
  std::unique_ptr<ScanMerge> merge_;
  /// Where the journal stood at the last checkpoint on disk, and at the one being written.
  Journal::Position checkpointed_;
  std::optional<Journal::Position> checkpointing_;
  Journal journal_;
  BatchIndex batch_index_;
  std::optional<Journal::Position> spool_needed_until_;
  std::shared_ptr<ScanSnapshot> next_snapshot_;
  std::shared_ptr<ScanSnapshot> written_snapshot_;
  std::vector<Frame> sealed_;
  Bytes unpacked_;
  Millis skew_ = 0;
  Millis next_chores_ = 0;
  bool disk_full_ = false;
  Figures figures_;
};

}  // namespace tally
