#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "tools/cli/command_line.hpp"
#include "tools/cli/connection.hpp"
#include "tools/cli/json.hpp"

namespace tally::cli {

inline constexpr double quick_timeout = 5;
inline constexpr double bulk_timeout = 60;

struct Member {
  std::string name;
  std::string address;
};

/// What one member said when all were asked.
struct Answer {
  Member member;
  Json value;
  /// Why there is no value.
  std::string error;
  /// Its address takes no connections.
  bool stopped = false;
};

/// The options that all client commands share, and the nodes that they lead to.
class Client {
 public:
  using Question = std::function<Json(Connection&, const Member&)>;

  /// Declares the options. Use the client once the line is parsed.
  explicit Client(CommandLine& line, double timeout = quick_timeout,
                  std::string timeout_help = "Seconds to wait for an answer, or 0 for no limit");

  [[nodiscard]] bool wants_json() const { return json_; }
  [[nodiscard]] double timeout() const { return timeout_; }
  void set_timeout(double seconds) { timeout_ = seconds; }

  /// To the node that --node names.
  [[nodiscard]] Connection connect() const;
  /// The members that this node knows, itself included.
  [[nodiscard]] std::vector<Member> members() const;
  /// Asks the members at the same time, each over a connection of its own.
  [[nodiscard]] std::vector<Answer> ask(const std::vector<Member>& members, const Question& question) const;
  /// Prints the JSON or the sentence, as --json says.
  void report(const Json& json, std::string_view sentence) const;

 private:
  [[nodiscard]] Access access() const;
  [[nodiscard]] std::string address_of(const std::string& name) const;

  std::string node_;
  std::string password_file_;
  std::string tls_authority_file_;
  double timeout_;
  bool tls_ = false;
  bool json_ = false;
};

Json status_of(Connection& node);
/// The node itself is listed under the address that reached it.
std::vector<Member> members_in(const Json& status, const std::string& reached_at);
/// Throws, listing the names that there are, if there is no such member.
const Member& find_member(const std::vector<Member>& members, const std::string& name);

/// {"name": value or {"error": why}, ...}
Json by_node(const std::vector<Answer>& answers);
/// Names the members that gave no answer on standard error, and returns the exit status.
int report_failures(const std::vector<Answer>& answers);

}  // namespace tally::cli
