// Two holders of one set member: an add beats a remove that has not seen it.
#include <crdt/add_wins_set.hpp>
#include <iostream>

namespace set = tally::add_wins_set;

struct Holder {
  tally::WriterId writer;
  tally::Cell cell;
  tally::VersionVector seen;

  void write(bool (*change)(tally::Draft&), std::uint64_t time) {
    const tally::Stamp stamp{time, writer};
    tally::Draft draft(cell, stamp);
    change(draft);
    tally::apply(cell, draft.finish(), stamp);
    seen.raise(stamp);
  }

  void merge(const Holder& other) {
    tally::join(cell, seen, other.cell, other.seen);
    seen.join(other.seen);
  }
};

int main() {
  Holder a{1, {}, {}};
  Holder b{2, {}, {}};
  a.write(set::add, 1);
  b.merge(a);
  a.write(set::add, 2);
  b.write(set::remove, 3);
  std::cout << "apart: " << set::contains(b.cell) << '\n';
  b.merge(a);
  std::cout << "merged: " << set::contains(b.cell) << '\n';
}
