// The writes of one turn. The same bytes go to the journal and to peers.
//
//   batch := byte(1) header packed((change edit)*)
#pragma once

#include <string>

#include "crdt/bytes.hpp"
#include "crdt/function_ref.hpp"
#include "persist/archive.hpp"
#include "replica/change.hpp"
#include "replica/history.hpp"

namespace tally {

inline constexpr char batch_tag = 1;

struct BatchHeader {
  /// The writer after this batch. Only its first batch has the name.
  WriterState writer;
  /// The facts take the last `span` times, in order. A writer's final batch has one time and no fact.
  std::uint64_t span = 0;
  /// The writer's latest time before this batch.
  Time previous = 0;
  VersionVector causes;

  [[nodiscard]] Stamp first() const { return {writer.latest.time - span + 1, writer.latest.writer}; }
  void serialize(auto& archive, unsigned /*version*/) { archive& writer& span& previous& causes; }
};

/// Borrows the bytes of a batch.
struct Batch {
  /// Reads the header only. Throws Malformed.
  explicit Batch(std::string_view batch_bytes);

  [[nodiscard]] bool can_follow(const VersionVector& vector) const {
    return vector.covers(header.causes) && vector.covers({header.previous, header.writer.latest.writer});
  }

  std::string_view bytes;
  BatchHeader header;
  std::string_view packed_changes;
};

/// Throws Malformed unless every change can be applied.
void validate_changes(const BatchHeader& header, std::string_view changes);

/// Collects this node's changes until the turn ends.
class BatchBuilder {
 public:
  explicit BatchBuilder(WriterId writer) : writer_(writer) {}

  [[nodiscard]] WriterId writer() const { return writer_; }
  [[nodiscard]] bool empty() const { return span_ == 0; }
  [[nodiscard]] std::size_t size_bytes() const { return changes_.size(); }
  /// The time of the writer's latest fact, sealed or not.
  [[nodiscard]] Time latest() const { return latest_; }

  /// The clock may jump only between batches, because the times of a batch are consecutive.
  void witness(Time time) { clock_.witness(time); }
  [[nodiscard]] Stamp next_stamp(Millis wall) {
    if (empty()) clock_.follow_wall(wall);
    return {clock_.now() + 1, writer_};
  }

  void add(const Change& change, const Edit& edit);
  /// For the status, where one command's changes to one key are one write.
  void count_write() { ++writes_; }
  /// Makes the open batch, which must be empty, this writer's last.
  void end();
  [[nodiscard]] bool has_ended() const { return ended_; }

  /// Returns the batch and starts the next. `header` receives its header.
  std::string seal(const VersionVector& causes, std::string_view member_name, BatchHeader& header);

 private:
  WriterId writer_;
  LamportClock clock_;
  Bytes changes_;
  Bytes sealed_;
  Time previous_ = 0;
  Time latest_ = 0;
  std::uint64_t span_ = 0;
  std::uint64_t writes_ = 0;
  bool ended_ = false;
};

}  // namespace tally
