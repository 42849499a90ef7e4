#pragma once

#include <optional>

#include "crdt/function_ref.hpp"
#include "persist/store.hpp"
#include "replica/change.hpp"
#include "replica/summary.hpp"

namespace tally {

class Keyspace;

/// All that is stored about one key. Every change to a cell, whether local, gossiped, replayed or from a scan, passes
/// through here, which keeps the counts, the digest and the indexes in step with the facts.
///
/// It follows the rules of Store::Row, and writes its head back when it is destroyed.
class KeyRow {
 public:
  KeyRow(Keyspace& keyspace, Space space, Name name);
  KeyRow(const KeyRow&) = delete;
  KeyRow& operator=(const KeyRow&) = delete;
  ~KeyRow() {
    if (opened_as_) save();
  }

  [[nodiscard]] Keyspace& keyspace() const { return keyspace_; }
  [[nodiscard]] const RowName& id() const { return row_.id(); }
  [[nodiscard]] const Summary& summary() const { return summary_; }
  [[nodiscard]] const Cell& head() const { return head_; }
  [[nodiscard]] Cell member(Name name);
  /// Visits every member cell that has slots, in order, until `visit` returns false.
  void each_cell(std::uint64_t from, FunctionRef<bool(const Name&, const Cell&)> visit);

  /// Applies an edit whose first fact has the stamp `first`.
  void edit_head(const Edit& edit, Stamp first);
  void edit_member(Name name, const Cell& before, const Edit& edit, Stamp first);
  /// See Change::Scope::AllMembers.
  void edit_all_members(const Edit& edit, Stamp first, std::uint64_t digest);

  void replace_head(const Cell& after);
  void replace_member(Name name, const Cell& before, const Cell& after);
  /// See Keyspace::sweep_litter.
  void drop_empty_cells();

 private:
  /// What the keyspace counts and indexes about a key.
  struct Standing {
    bool exists = false;
    bool clashes = false;
    Millis deadline = 0;
    std::uint64_t likes = 0;
  };

  [[nodiscard]] Standing standing() const;
  void touch() {
    if (!opened_as_) opened_as_ = standing();
  }
  /// Returns the change in the digest.
  std::uint64_t account(const Name* member, const Cell& before, const Cell& after);
  void account_member(Name name, const Cell& before, const Cell& after);
  void account_counter_tombstones(const Name* member, const Cell& before, const Cell& after);
  void visit_and_cancel(const Edit& edit, WriterId writer);
  void keep_only(const std::vector<std::pair<Name, Cell>>& cells);
  void store_head();
  void save();

  Keyspace& keyspace_;
  Store::Row row_;
  Summary summary_;
  Cell head_;
  /// Set by the first change.
  std::optional<Standing> opened_as_;
  bool head_is_stored_ = true;
};

}  // namespace tally
