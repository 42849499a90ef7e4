// partition, heal, leave and forget.
#include <fmt/core.h>

#include <chrono>
#include <map>
#include <sstream>
#include <thread>

#include "tools/cli/client.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

using Group = std::vector<std::string>;

std::vector<Group> split_groups(const std::vector<std::string>& lists) {
  std::vector<Group> groups;
  std::map<std::string, int> mentions;
  for (const std::string& list : lists) {
    Group& group = groups.emplace_back();
    std::istringstream names(list);
    for (std::string name; std::getline(names, name, ',');) {
      if (++mentions[name] > 1) throw UsageError(fmt::format("'{}' is named twice", name));
      group.push_back(name);
    }
    if (group.empty()) throw UsageError("a group needs at least one name");
  }
  return groups;
}

/// A stopped node has no links, and keeps no cuts, so it is no failure.
bool all_running_obeyed(const std::vector<Answer>& answers) {
  report_failures(answers);
  return std::ranges::all_of(answers, [](const Answer& answer) { return answer.error.empty() || answer.stopped; }) &&
         !std::ranges::all_of(answers, &Answer::stopped);
}

/// True once the node has ended.
bool await_exit(Connection& node, double limit) {
  const auto start = std::chrono::steady_clock::now();
  const auto in_time = [&] {
    return limit == 0 || std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() < limit;
  };
  try {
    for (; in_time(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) node.call({"PING"});
    return false;
  } catch (const ConnectionError&) {
    return in_time();
  }
}

}  // namespace

int run_partition(CommandLine& line) {
  std::vector<std::string> lists;
  line.add("GROUP", &lists, "Members' names with commas between them. A lone group is cut from the rest").required();
  const Client client(line);
  line.parse();
  std::vector<Group> groups = split_groups(lists);

  const std::vector<Member> members = client.members();
  const auto is_in = [](const Group& group, const std::string& name) { return std::ranges::count(group, name) > 0; };
  Group rest;
  for (const Member& member : members) {
    if (std::ranges::none_of(groups, [&](const Group& group) { return is_in(group, member.name); })) {
      rest.push_back(member.name);
    }
  }
  if (groups.size() == 1) groups.push_back(std::exchange(rest, {}));
  std::vector<Member> named;
  std::string picture;
  for (const Group& group : groups) {
    if (group.empty()) throw UsageError("that group holds every member, so there is nothing to cut it from");
    for (const std::string& name : group) named.push_back(find_member(members, name));
    picture += (picture.empty() ? "" : " | ") + listed(group);
  }

  const auto cut = [&](Connection& node, const Member& member) {
    Group others;
    for (const Group& group : groups) {
      if (!is_in(group, member.name)) others.insert(others.end(), group.begin(), group.end());
    }
    return node.call({"TALLY", "CUT"}, others).text;
  };
  if (!all_running_obeyed(client.ask(named, cut))) return 1;
  const std::string bridge = rest.empty() ? "" : fmt::format(" Writes still cross through {}.", listed(rest));
  client.report({{"groups", groups}}, fmt::format("Cut the links between {}.{}", picture, bridge));
  return 0;
}

int run_heal(CommandLine& line) {
  const Client client(line);
  line.parse();
  const auto answers = client.ask(client.members(), [](Connection& node, const Member&) {
    return node.call({"TALLY", "HEAL"}).text;
  });
  if (!all_running_obeyed(answers)) return 1;
  client.report({{"nodes", by_node(answers)}}, "Restored every link.");
  return 0;
}

int run_leave(CommandLine& line) {
  const Client client(line, bulk_timeout, "Seconds to wait for the node to retire, or 0 for no limit");
  line.parse();
  Connection node = client.connect();
  const Json status = status_of(node);
  const std::string name = status.at("name");
  node.call({"TALLY", "LEAVE"});
  if (!await_exit(node, client.timeout())) {
    throw std::runtime_error(fmt::format(
        "{} is still waiting for the others to hold its writes, and stops once they do. See 'tally status'.", name));
  }

  // A crash ends the connection too, so the others must confirm it.
  const auto knows_it = [&](Connection& other, const Member&) {
    return std::ranges::count(members_in(status_of(other), ""), name, &Member::name) > 0;
  };
  const std::vector<Answer> answers = client.ask(members_in(status, node.address()), knows_it);
  const auto any_says = [&](bool known) { return std::ranges::count(answers, Json(known), &Answer::value) > 0; };
  if (any_says(true) && !any_says(false)) {
    throw std::runtime_error(fmt::format("{} stopped, but is still a member. Start it and run this again.", name));
  }
  client.report({{"left", name}}, fmt::format("{} has handed over its writes, left the cluster and stopped.", name));
  return 0;
}

int run_forget(CommandLine& line) {
  std::string name;
  line.add("NAME", &name, "The dead member").required();
  const Client client(line);
  line.parse();
  Connection node = client.connect();
  const Json status = status_of(node);
  find_member(members_in(status, node.address()), name);
  node.call({"TALLY", "FORGET", name});
  const auto runs = [&](const Json& member) { return member.at("name") == name && member.at("reachable"); };
  if (std::ranges::any_of(status.at("members"), runs)) {
    complain(fmt::format(
        "{0} seems to be running. Until it stops, two nodes may both meet one condition. 'tally leave --node {0}' is "
        "the way to retire a running member.",
        name));
  }
  client.report(
      {{"forgotten", name}},
      fmt::format("Forgot {}. Its unsent writes stay with it: if it starts again, it rejoins and they spread.", name));
  return 0;
}

}  // namespace tally::cli
