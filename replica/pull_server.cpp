#include "replica/pull_server.hpp"

#include "replica/journal_entry.hpp"

namespace tally {
namespace {

/// Reading is bounded too, because a stretch may hold little of what was asked for.
constexpr std::size_t bytes_read_per_byte_sent = 8;

class PullAnswer {
 public:
  PullAnswer(Replica& replica, Peers& peers, Peer& peer, const Pull& pull)
      : replica_(replica), peers_(peers), peer_(peer), until_(pull.until), theirs_(pull.from) {}

  PullEnd::Outcome send(std::size_t most_bytes) {
    while (sent_bytes_ < most_bytes && read_bytes_ < most_bytes * bytes_read_per_byte_sent) {
      std::optional<Journal::Position> first;
      for (const auto [time, writer] : until_) {
        if (theirs_[writer] >= std::min(time, replica_.vector()[writer])) continue;
        const auto position = replica_.batch_index().find_next({theirs_[writer], writer});
        if (!position) return PullEnd::Outcome::NotInJournal;
        first = std::min(first.value_or(*position), *position);
      }
      if (!first) return PullEnd::Outcome::Complete;
      if (!send_stretch(*first)) return PullEnd::Outcome::NotInJournal;
    }
    return PullEnd::Outcome::More;
  }

 private:
  bool send_stretch(Journal::Position start) {
    const std::size_t before = sent_bytes_;
    const Journal::Position end = std::min(start + BatchIndex::stretch_bytes, replica_.journal().end());
    for (position_ = std::max(position_, start); position_ < end;) {
      position_ = replica_.journal().read(position_, [&](Journal::Position, std::string_view entry) { offer(entry); });
    }
    return sent_bytes_ != before;
  }

  void offer(std::string_view entry) {
    read_bytes_ += entry.size();
    if (tag_of(entry) != JournalTag::Batch || entry.size() > max_frame_bytes) return;
    const BatchHeader header = Batch(entry).header;
    const Stamp first = header.first();
    if (!until_.covers(first) || theirs_.covers(first) || theirs_[first.writer] < header.previous) return;
    peers_.send_frame(peer_, std::make_shared<const std::string>(entry));
    theirs_.raise(header.writer.latest);
    sent_bytes_ += entry.size();
  }

  Replica& replica_;
  Peers& peers_;
  Peer& peer_;
  const VersionVector& until_;
  VersionVector theirs_;
  Journal::Position position_ = 0;
  std::size_t sent_bytes_ = 0;
  std::size_t read_bytes_ = 0;
};

}  // namespace

void serve_pull(Replica& replica, Peers& peers, Peer& peer, const Pull& pull, std::size_t most_bytes) {
  peers.send(peer, PullEnd{pull.id, PullAnswer(replica, peers, peer, pull).send(most_bytes)});
}

}  // namespace tally
