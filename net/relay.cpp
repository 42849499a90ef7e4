#include "net/relay.hpp"

#include <algorithm>

#include "net/log.hpp"
#include "net/peer_links.hpp"
#include "persist/archive.hpp"
#include "replica/messages.hpp"
#include "replica/node.hpp"

namespace tally {
namespace {

constexpr char relay_mark = static_cast<char>(MessageType::Relay);
constexpr Millis answer_limit = 2000;

std::string relay_frame(std::string_view content) { return std::string(1, relay_mark).append(content); }

}  // namespace

void Relay::ask(const std::string& peer_address, const Commands& commands, Answered answered) {
  auto line =
      std::ranges::find_if(lines_, [&](const auto& entry) { return entry.second.peer_address == peer_address; });
  if (line == lines_.end()) {
    line = lines_.emplace(links_.dial(peer_address), Line{peer_address, false, {}}).first;
    // A link's first frame must be small.
    line->second.questions.push_back({relay_frame(encode(Commands())), [](auto, auto) {}, steady_millis()});
  }
  line->second.questions.push_back({relay_frame(encode(commands)), std::move(answered), steady_millis()});
  if (line->second.is_open) links_.send(line->first, line->second.questions.back().frame);
}

void Relay::expire() {
  for (auto next = lines_.begin(); next != lines_.end();) {
    const auto& [link, line] = *next++;
    if (line.questions.empty() || steady_millis() - line.questions.front().asked_at < answer_limit) continue;
    links_.hang_up(link);
    link_closed(link, "it took too long");
  }
}

bool Relay::link_opened(LinkId link) {
  const auto line = lines_.find(link);
  if (line == lines_.end()) return false;
  line->second.is_open = true;
  for (const Question& question : line->second.questions) links_.send(link, question.frame);
  return true;
}

bool Relay::receive(LinkId link, Connection& connection, std::string_view frame) {
  const auto line = lines_.find(link);
  // The other side greets every link as a peer's.
  if (!frame.starts_with(relay_mark)) return line != lines_.end();
  if (line == lines_.end()) {
    try {
      answer(link, connection, decode<Commands>(frame.substr(1)));
    } catch (const Malformed& error) {
      connection.close(error.what());
    }
  } else if (auto& questions = line->second.questions; !questions.empty()) {
    questions.front().answered(frame.substr(1), {});
    questions.pop_front();
  }
  return true;
}

void Relay::answer(LinkId link, Connection& connection, const Commands& commands) {
  Node& node = loop_.node();
  const auto [guest, is_new] = guests_.try_emplace(link, connection);
  Session& session = guest->second;
  if (is_new) {
    node.link_closed(link);
    session.address = "relay";
    node.open(session);
    session.authenticated = true;
  }
  std::string frame = relay_frame({});
  for (const std::vector<std::string>& command : commands) {
    if (command.empty()) throw Malformed("a relayed command is empty");
    const std::vector<std::string_view> words(command.begin(), command.end());
    const Request request = words;
    node.execute(session, {&request, 1});
    if (session.waiting || session.subscribed) throw Malformed("a relayed command did not end at once");
    frame += session.output.view();
    session.output.reset(0);
  }
  links_.send(link, frame);
}

void Relay::link_closed(LinkId link, std::string_view why) {
  if (const auto guest = guests_.extract(link)) loop_.node().close(guest.mapped());
  if (const auto line = lines_.extract(link)) {
    for (const Question& question : line.mapped().questions) question.answered({}, why.empty() ? "it hung up" : why);
  }
}

}  // namespace tally
