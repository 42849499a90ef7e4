#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "tools/cli/connection.hpp"
#include "tools/cli/local_cluster.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

using Likers = std::set<std::string>;

class Demo {
 public:
  Demo(const LocalCluster& cluster, const StopSignals& signals) : cluster_(cluster), signals_(signals) {}

  void play() const {
    narrate("Three nodes run as separate processes. Each takes writes, and gossips them to the others.");
    for (const LocalCluster::Child& child : cluster_.children()) {
      say(fmt::format("  {} at {}, process {}", child.name, child.address, child.pid));
    }
    type({"like", post, "alice", "--node", "n1"});
    type({"like", post, "bobby", "--node", "n2"});
    type({"like", post, "carol", "--node", "n3"});
    type({"converge"});
    const Likers before{"alice", "bobby", "carol"};
    show({before, before, before});

    narrate("The network splits, and both sides go on taking likes and unlikes.");
    type({"partition", "n1,n2", "n3"});
    type({"like", post, "dave", "--node", "n1"});
    type({"unlike", post, "bobby", "--node", "n2"});
    type({"like", post, "erin", "--node", "n3"});
    type({"unlike", post, "alice", "--node", "n3"});
    await_gossip(0, 1);
    await_gossip(1, 0);
    const Likers left{"alice", "carol", "dave"};
    show({left, left, {"bobby", "carol", "erin"}});
    narrate("The nodes disagree: n3 has not heard from n1 and n2, nor they from n3.");

    narrate("The network heals.");
    type({"heal"});
    type({"converge"});
    const Likers after{"carol", "dave", "erin"};
    show({after, after, after});
    narrate("The nodes agree, and no click was lost. 'tally cluster' starts nodes for you to try this on.");
  }

 private:
  static constexpr const char* post = "post:1";

  static void narrate(std::string_view sentence) { fmt::print("\n{}\n", sentence); }

  /// Runs a command as if it had been typed.
  void type(const std::vector<std::string>& words) const {
    fmt::print("\n$ tally {}\n", fmt::join(words, " "));
    std::fflush(stdout);
    signals_.pause(0);
    if (run_program(words) != 0) throw std::runtime_error("the demo stopped at that command.");
  }

  [[nodiscard]] Connection connect(std::size_t node) const { return {cluster_.children()[node].address, {}}; }

  void await_gossip(std::size_t from, std::size_t to) const {
    connect(to).call({"TALLY", "AWAIT", connect(from).call({"TALLY", "TOKEN"}).text, "4000"});
  }

  /// Shows each node's likes, and fails unless they are the expected ones.
  void show(const std::vector<Likers>& expected) const {
    type({"likes", post, "--all-nodes"});
    for (std::size_t node = 0; node < expected.size(); ++node) {
      Likers found;
      const RespValue users = connect(node).call({"SMEMBERS", post});
      for (const RespValue& user : users.items) found.insert(user.text);
      if (found == expected[node]) continue;
      throw std::runtime_error(fmt::format("n{} should show {}.", node + 1, fmt::join(expected[node], ", ")));
    }
  }

  const LocalCluster& cluster_;
  const StopSignals& signals_;
};

}  // namespace

int run_demo(CommandLine& line) {
  line.parse();
  forget_variables({});
  const StopSignals signals;
  const ScratchDirectory directory(std::filesystem::temp_directory_path() / "tally-demo-");
  const std::vector<std::uint16_t> ports = free_ports(6);
  const LocalCluster cluster(directory.path(), {{ports[0], ports[1]}, {ports[2], ports[3]}, {ports[4], ports[5]}},
                             signals);
  setenv("TALLY_NODE", cluster.children().front().address.c_str(), 1);
  Demo(cluster, signals).play();
  return 0;
}

}  // namespace tally::cli
