// What nodes say to each other. A frame is a MessageType byte and an archive of the message. Unknown types, and fields
// after the known ones, are ignored, which is how releases one apart work together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crdt/version_vector.hpp"
#include "replica/member.hpp"

namespace tally {

enum class MessageType : std::uint8_t {
  Hello,
  Batch,  ///< See batch.hpp.
  Report,
  ReportRequest,
  Pull,
  PullEnd,
  ScanRequest,
  ScanAnswer,
  Publication,
  Turn,
  Relay,  ///< Never reaches the node: see net/relay.hpp.
};

/// The first frame on a link, both ways.
struct Hello {
  static constexpr MessageType type = MessageType::Hello;

  Member member;
  WriterId writer = 0;
  /// Counts the sender's dials; 0 from the side that accepted.
  std::uint64_t dial = 0;

  void serialize(auto& archive, unsigned /*version*/) { archive& member& writer& dial; }
};

/// The sender's state. It lists what changed since the revisions that the receiver last acknowledged on this link.
struct Report {
  static constexpr MessageType type = MessageType::Report;

  struct Progress {
    Stamp latest;
    std::uint64_t writes = 0;

    void serialize(auto& archive, unsigned /*version*/) { archive& latest& writes; }
  };
  struct Revisions {
    std::uint64_t writers = 0;
    std::uint64_t members = 0;

    bool operator==(const Revisions&) const = default;
    void serialize(auto& archive, unsigned /*version*/) { archive& writers& members; }
  };
  struct Figures {
    Millis wall_time = 0;
    std::uint64_t digest = 0;
    std::uint64_t keys = 0;
    std::uint64_t tombstones = 0;
    bool catching_up = false;

    void serialize(auto& archive, unsigned /*version*/) { archive& wall_time& digest& keys& tombstones& catching_up; }
  };

  std::uint64_t serial = 0;
  Revisions revisions;
  Revisions acknowledged;
  std::vector<Progress> writers;
  std::vector<Member> members;
  Figures figures;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& serial& revisions& acknowledged& writers& members& figures;
  }
};

/// Asks for a report as soon as these writes are on the receiver's disk.
struct ReportRequest {
  static constexpr MessageType type = MessageType::ReportRequest;

  VersionVector writes;

  void serialize(auto& archive, unsigned /*version*/) { archive& writes; }
};

/// Asks for the batches of the writers in `until`, from where `from` stands. Batch frames and a PullEnd answer it.
struct Pull {
  static constexpr MessageType type = MessageType::Pull;

  std::uint64_t id = 0;
  VersionVector from;
  VersionVector until;

  void serialize(auto& archive, unsigned /*version*/) { archive& id& from& until; }
};

struct PullEnd {
  static constexpr MessageType type = MessageType::PullEnd;
  enum class Outcome : std::uint8_t { Complete, More, NotInJournal, Last = NotInJournal };

  std::uint64_t id = 0;
  Outcome outcome = Outcome::Complete;

  void serialize(auto& archive, unsigned /*version*/) { archive& id& outcome; }
};

/// Acknowledges the chunks before `next`, and asks for a window of those that follow.
struct ScanRequest {
  static constexpr MessageType type = MessageType::ScanRequest;

  std::uint64_t id = 0;
  std::uint64_t next = 0;
  /// Chunks seem to be lost.
  bool again = false;
  /// The asker's vector, until the first chunk has arrived.
  std::optional<VersionVector> vector;

  void serialize(auto& archive, unsigned /*version*/) { archive& id& next& again& vector; }
};

struct ScanAnswer {
  static constexpr MessageType type = MessageType::ScanAnswer;

  std::uint64_t id = 0;
  std::uint64_t index = 0;
  /// See scan.hpp. Absent if the sender cannot serve this scan.
  std::optional<std::string_view> chunk;

  void serialize(auto& archive, unsigned /*version*/) { archive& id& index& chunk; }
};

}  // namespace tally
