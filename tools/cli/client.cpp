#include "tools/cli/client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "net/address.hpp"
#include "tools/cli/secret.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

constexpr const char* default_node = "127.0.0.1:7379";

struct NoSuchMember : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Anything without a colon is a member's name.
bool is_node_address(std::string_view node) {
  if (node.find(':') == std::string_view::npos) return false;
  try {
    if (Address::parse(node).port) return true;
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  throw UsageError(fmt::format("'{}' needs a port, as in [::1]:7379", node));
}

}  // namespace

Client::Client(CommandLine& line, double timeout, std::string timeout_help) : node_(default_node), timeout_(timeout) {
  line.add("--node NODE", &node_, "HOST:PORT or a member's name; also TALLY_NODE").from_environment();
  line.add("--json", &json_, "Print JSON");
  line.add("--timeout S", &timeout_, std::move(timeout_help));
  line.add("--password-file FILE", &password_file_, "Holds the password; or set TALLY_PASSWORD").from_environment();
  line.add("--tls", &tls_, "Connect with TLS").from_environment();
  line.add("--tls-ca FILE", &tls_authority_file_, "Connect with TLS, trusting this certificate").from_environment();
}

Access Client::access() const {
  return {read_secret("TALLY_PASSWORD", password_file_), tls_ || !tls_authority_file_.empty(), tls_authority_file_,
          timeout_};
}

std::string Client::address_of(const std::string& name) const {
  const char* variable = std::getenv("TALLY_NODE");
  const std::string directory = variable != nullptr && is_node_address(variable) ? variable : default_node;
  try {
    Connection node(directory, access());
    return find_member(members_in(status_of(node), directory), name).address;
  } catch (const NoSuchMember& error) {
    throw NoSuchMember(fmt::format("{} An address is HOST:PORT.", error.what()));
  } catch (const NoServer&) {
    throw NoServer(
        fmt::format("no server at {} to ask where member '{}' is. Give --node as HOST:PORT.", directory, name));
  }
}

Connection Client::connect() const { return {is_node_address(node_) ? node_ : address_of(node_), access()}; }

std::vector<Member> Client::members() const {
  Connection node = connect();
  return members_in(status_of(node), node.address());
}

std::vector<Answer> Client::ask(const std::vector<Member>& members, const Question& question) const {
  const auto ask_one = [&question, access = access()](const Member& member) -> Answer {
    try {
      Connection node(member.address, access);
      return {member, question(node, member), "", false};
    } catch (const NoServer&) {
      return {member, {}, fmt::format("no server at {}", member.address), true};
    } catch (const std::exception& error) {
      return {member, {}, error.what(), false};
    }
  };
  std::vector<std::future<Answer>> pending;
  pending.reserve(members.size());
  for (const Member& member : members) pending.push_back(std::async(std::launch::async, ask_one, member));
  std::vector<Answer> answers;
  answers.reserve(members.size());
  for (std::future<Answer>& answer : pending) answers.push_back(answer.get());
  return answers;
}

void Client::report(const Json& json, std::string_view sentence) const { json_ ? print_json(json) : say(sentence); }

Json status_of(Connection& node) { return Json::parse(node.call({"TALLY", "STATUS"}).text); }

std::vector<Member> members_in(const Json& status, const std::string& reached_at) {
  std::vector<Member> members;
  for (const Json& member : status.at("members")) {
    members.push_back({member.at("name"), member.at("self") ? reached_at : member.at("address").get<std::string>()});
  }
  return members;
}

const Member& find_member(const std::vector<Member>& members, const std::string& name) {
  std::vector<std::string> names;
  for (const Member& member : members) {
    if (member.name == name) return member;
    names.push_back(member.name);
  }
  throw NoSuchMember(fmt::format("there is no member '{}'. The members are {}.", name, listed(names)));
}

Json by_node(const std::vector<Answer>& answers) {
  Json nodes = Json::object();
  for (const Answer& answer : answers) {
    nodes[answer.member.name] = answer.error.empty() ? answer.value : Json{{"error", printable(answer.error)}};
  }
  return nodes;
}

int report_failures(const std::vector<Answer>& answers) {
  int status = 0;
  for (const Answer& answer : answers) {
    if (answer.error.empty()) continue;
    complain(fmt::format("{}: {}", answer.member.name, answer.error));
    status = 1;
  }
  return status;
}

}  // namespace tally::cli
