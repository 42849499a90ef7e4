// status and converge.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>

#include "tools/cli/client.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t shown_digest_digits = 16;

std::string reachability(const Json& member) {
  if (member.at("self")) return "yes (self)";
  if (member.at("cut")) return "no (cut)";
  if (!member.at("reachable")) return "no";
  return member.at("catching_up") ? "yes (catching up)" : "yes";
}

std::string format_duration(Millis time) {
  return std::abs(time) < 10'000 ? fmt::format("{} ms", time) : fmt::format("{} s", time / 1000);
}

void print_status(const Json& status) {
  TextTable table({"NAME", "ADDRESS", "REACHABLE", ">BEHIND", ">LAG", ">SKEW", ">KEYS", ">TOMBSTONES", "DIGEST"});
  for (const Json& member : status.at("members")) {
    table.add({member.at("name"), member.at("address"), reachability(member), grouped(member.at("writes_behind")),
               format_duration(member.at("lag_ms")), format_duration(member.at("clock_skew_ms")),
               grouped(member.at("keys")), grouped(member.at("tombstones")),
               member.at("digest").get<std::string>().substr(0, shown_digest_digits)});
  }
  table.print();

  const std::string name = status.at("name");
  const auto note_count = [&](const char* field, const char* noun, const char* sentence) {
    if (status.at(field) != 0) say(fmt::format(fmt::runtime(sentence), name, counted(status.at(field), noun)));
  };
  if (status.at("disk_full")) say(name + " has a full disk, and refuses writes until there is room.");
  if (status.at("catching_up")) say(name + " is catching up, and may show part of a write.");
  if (status.at("leaving")) say(name + " is leaving, and refuses writes.");
  note_count("damage", "time", "{} has found damaged data {} since it started. See its log.");
  note_count("type_clashes", "key", "{} holds {} created as two types at once. DEL clears both.");
  note_count("tombstones_held", "counter tombstone", "{} must keep {}.");
}

/// The members' own answers at one moment. What they report of each other could be stale.
class Survey {
 public:
  Survey(const Client& client, const std::vector<Member>& members)
      : answers_(client.ask(members, [](Connection& node, const Member&) { return status_of(node); })) {
    for (const Answer& answer : answers_) {
      const std::string& name = answer.member.name;
      if (!answer.error.empty()) {
        problems_.push_back(fmt::format("{} cannot be asked ({})", name, answer.error));
      } else if (answer.value.at("name") != name) {
        problems_.push_back(fmt::format("another node answers at the address of {}", name));
      } else {
        if (answer.value.at("catching_up")) problems_.push_back(name + " is catching up");
        holders_[answer.value.at("digest")].push_back(name);
      }
    }
    note_differences();
  }

  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }

  /// Every member that any node knows. One that was forgotten meanwhile drops out.
  [[nodiscard]] std::vector<Member> known_members() const {
    std::map<std::string, Member> known;
    for (const Answer& answer : answers_) {
      if (!answer.error.empty()) continue;
      for (const Member& member : members_in(answer.value, answer.member.address)) {
        if (answer.value.at("name").get<std::string>() == member.name || !known.contains(member.name))
          known[member.name] = member;
      }
    }
    if (known.empty()) {
      for (const Answer& answer : answers_) known[answer.member.name] = answer.member;
    }
    std::vector<Member> members;
    members.reserve(known.size());
    for (const auto& [name, member] : known) members.push_back(member);
    return members;
  }

  [[nodiscard]] Json to_json() const {
    std::vector<Answer> digests = answers_;
    for (Answer& answer : digests) answer.value = answer.error.empty() ? answer.value.at("digest") : Json();
    return {{"converged", problems_.empty()}, {"nodes", by_node(digests)}};
  }

 private:
  void note_differences() {
    const auto largest = std::ranges::max_element(holders_, {}, [](const auto& group) { return group.second.size(); });
    for (const auto& [digest, names] : holders_) {
      if (digest == largest->first) continue;
      problems_.push_back(fmt::format("{} {} from {}", listed(names), names.size() == 1 ? "differs" : "differ",
                                      listed(largest->second)));
    }
  }

  std::vector<Answer> answers_;
  std::map<std::string, std::vector<std::string>> holders_;
  std::vector<std::string> problems_;
};

}  // namespace

int run_status(CommandLine& line) {
  bool all_nodes = false;
  line.add("--all-nodes", &all_nodes, "Show every node's view");
  const Client client(line);
  line.parse();

  if (!all_nodes) {
    Connection node = client.connect();
    client.wants_json() ? print_json(status_of(node)) : print_status(status_of(node));
    return 0;
  }
  const auto answers = client.ask(client.members(), [](Connection& node, const Member&) { return status_of(node); });
  if (client.wants_json()) print_json({{"nodes", by_node(answers)}});
  for (const Answer& answer : answers) {
    if (client.wants_json() || !answer.error.empty()) continue;
    say(fmt::format("As {} sees it:", answer.member.name));
    print_status(answer.value);
    say("");
  }
  return report_failures(answers);
}

int run_converge(CommandLine& line) {
  using Seconds = std::chrono::duration<double>;
  Client client(line, 30, "Seconds to wait for agreement, or 0 to look once");
  line.parse();
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [start] { return Seconds(std::chrono::steady_clock::now() - start).count(); };
  const double limit = client.timeout();
  client.set_timeout(std::clamp(limit, 1.0, quick_timeout));

  for (std::vector<Member> members = client.members();;) {
    const Survey survey(client, members);
    const std::vector<Member> asked = std::exchange(members, survey.known_members());
    const bool agreed = survey.problems().empty();
    if (agreed && members.size() > asked.size()) continue;
    if (agreed) {
      const std::string sentence = asked.size() == 1 ? fmt::format("{} is the only member.", asked[0].name)
                                                     : fmt::format("All {} members hold the same data.", asked.size());
      client.report(survey.to_json(), sentence);
      return 0;
    }
    if (elapsed() >= limit) {
      if (client.wants_json()) print_json(survey.to_json());
      for (const std::string& problem : survey.problems()) complain(problem);
      throw std::runtime_error(fmt::format("no agreement within {} s. 'tally status' shows the links.", limit));
    }
    std::this_thread::sleep_for(Seconds(std::clamp(elapsed() / 10, 0.005, 0.25)));
  }
}

}  // namespace tally::cli
