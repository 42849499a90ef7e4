#include "replica/batch.hpp"

#include "persist/compression.hpp"
#include "replica/config.hpp"

namespace tally {
namespace {

constexpr std::size_t kept_batch_bytes = 4 * mebibyte;

}  // namespace

Batch::Batch(std::string_view batch_bytes) : bytes(batch_bytes) {
  if (!bytes.starts_with(batch_tag)) throw Malformed("this is no batch");
  InputArchive in(bytes.substr(1));
  in >> header;
  packed_changes = in.rest();
  const Time last = header.writer.latest.time;
  if (last >= LamportClock::limit || header.span == 0 || header.span > last || header.previous > last - header.span) {
    throw Malformed("a batch has impossible times");
  }
}

void validate_changes(const BatchHeader& header, std::string_view changes) {
  std::uint64_t facts = 0;
  Change change;
  Edit edit;
  for (InputArchive in(changes); !in.done();) {
    in >> change >> edit;
    if ((facts == 0 && !change.opens) || edit.facts.empty()) throw Malformed("a change lacks its key or its fact");
    if (!is_replicated(change.space) || change.key.size() > max_stored_name_bytes ||
        change.member.size() > max_stored_name_bytes) {
      throw Malformed("a change names an impossible key or member");
    }
    for (const Fact fact : edit.facts) validate(fact);
    facts += edit.facts.size();
  }
  if (facts != (header.writer.ended ? 0 : header.span)) throw Malformed("a batch has the wrong number of facts");
}

void BatchBuilder::add(const Change& change, const Edit& edit) {
  changes_.append([&](auto& out) { OutputArchive(out) << change << edit; });
  span_ += edit.facts.size();
  clock_.witness(latest_ = clock_.now() + edit.facts.size());
}

void BatchBuilder::end() {
  latest_ = clock_.tick();
  span_ = 1;
  ended_ = true;
}

std::string BatchBuilder::seal(const VersionVector& causes, std::string_view member_name, BatchHeader& header) {
  header = {
      {{latest_, writer_}, writes_, std::string(previous_ == 0 ? member_name : ""), ended_}, span_, previous_, causes};
  sealed_.byte(batch_tag);
  OutputArchive(sealed_) << header;
  pack(changes_.view(), sealed_);
  std::string bytes(sealed_.view());
  previous_ = latest_;
  span_ = 0;
  changes_.reset(kept_batch_bytes);
  sealed_.reset(kept_batch_bytes);
  return bytes;
}

}  // namespace tally
