#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/cli/connection.hpp"
#include "tools/cli/line_input.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {

/// Sends the rows of an import through a bounded pipeline, and counts what became of them.
/// A row that the node refuses is named by its line. If the node fails as a whole, the methods throw.
class Loader {
 public:
  struct Counts {
    std::uint64_t read = 0;
    std::uint64_t added = 0;
    std::uint64_t unchanged = 0;
    std::uint64_t refused = 0;
  };

  Loader(Connection& node, const LineInput& input, std::string prefix);

  // These three concern the input's present line.
  /// An empty `time` means now. Throws BadRow.
  void add_like(std::string_view post, std::string_view user, std::optional<std::string_view> time);
  /// The arguments of TALLY IMPORT. Throws BadRow.
  void add_piece(std::span<const std::string> piece);
  void refuse(std::string_view why);

  /// Returns once the node has answered for every row.
  void finish();
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  void end_likes();
  void end_request(std::vector<std::uint64_t> lines);
  void send(std::size_t may_stay_unanswered);
  void settle(const RespValue& reply, const std::vector<std::uint64_t>& lines);
  void report(std::uint64_t line, std::string_view why);

  Connection& node_;
  const LineInput& input_;
  ProgressBar progress_;
  Counts counts_;
  /// The prefix, followed by the latest post.
  std::string key_;
  const std::size_t prefix_bytes_;
  /// The next LIKES.IMPORT.
  Bytes likes_;
  std::vector<std::uint64_t> like_lines_;
  Bytes unsent_;
  /// The lines in each request that has no answer yet.
  std::deque<std::vector<std::uint64_t>> unanswered_;
  std::size_t unanswered_rows_ = 0;
};

}  // namespace tally::cli
