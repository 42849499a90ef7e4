// Paging and sampling over names that lie in the order of their hashes.
#pragma once

#include "replica/commands/typed_key.hpp"

namespace tally {

/// One page of SCAN, SSCAN or HSCAN. A cursor is the top 53 bits of a position, which JavaScript holds exactly.
class ScanPage {
 public:
  enum class Of { Keys, Members, Fields };

  explicit ScanPage(std::string_view cursor);
  void read_options(const Call& call, Of subject);

  [[nodiscard]] std::uint64_t start() const { return start_; }
  [[nodiscard]] bool wants_values() const { return wants_values_; }
  [[nodiscard]] bool wants_type(Type type) const { return !type_ || is_word(*type_, type_name(type)); }
  [[nodiscard]] bool matches(std::string_view name) const;

  /// Call with each name in order, until it returns false: that name is for the next page.
  bool admits(Name name);
  void add(std::string_view text) { items_.add(text); }
  void send(Reply& reply) const;

 private:
  static constexpr int cursor_shift = 11;

  std::uint64_t start_ = 0;
  std::uint64_t room_ = 10;
  std::string_view pattern_ = "*";
  std::optional<std::string_view> type_;
  bool wants_values_ = true;
  std::uint64_t last_cursor_ = 0;
  std::uint64_t next_cursor_ = 0;
  BulkList items_;
};

/// Runs SSCAN or HSCAN.
void scan_members(Call& call, Type type);

/// Visits names in order from a position, until the visitor returns false.
using Walk = FunctionRef<void(std::uint64_t, FunctionRef<bool(Name)>)>;

// What these three draw is borrowed from the store, until it is written.
/// One of the names that `walk` visits. Empty if there is none.
std::optional<Name> random_name(std::mt19937_64& random, Walk walk);
std::optional<Name> random_member(Call& call, KeyReader& key);
/// Up to `count` different members; if it is negative, that many with repeats.
std::vector<Name> random_members(Call& call, KeyReader& key, std::int64_t count);
void reply_name(Reply& reply, std::optional<Name> name);
void reply_names(Reply& reply, const std::vector<Name>& names);
/// Repeats can make a reply far larger than the data, so they have a limit.
void check_repeated_size(std::size_t bytes);
/// The count of SRANDMEMBER or HRANDFIELD.
std::int64_t to_sample_size(std::string_view text);

}  // namespace tally
