// What the journal holds. Each entry is a tag byte and an archive of the type named here.
#pragma once

#include <string>

#include "persist/archive.hpp"
#include "replica/batch.hpp"

namespace tally {

enum class JournalTag : char {
  Batch = batch_tag,
  Members,     ///< vector<Member>: the other members.
  MergeBegin,  ///< ScanHeader: the spool holds a whole scan.
  MergeStep,   ///< optional<KeptPlace>: the scan is merged up to there, or to its end.
};

inline JournalTag tag_of(std::string_view entry) { return static_cast<JournalTag>(ByteReader(entry).byte()); }

std::string journal_entry(JournalTag tag, const auto& value) { return static_cast<char>(tag) + encode(value); }

}  // namespace tally
