#include "net/peer_links.hpp"

#include <fmt/core.h>

#include "net/address.hpp"
#include "net/log.hpp"
#include "net/peer_wire.hpp"
#include "net/tls.hpp"
#include "replica/node.hpp"

namespace tally {
namespace {

/// Past this many the oldest is dropped, so that idle connections cannot lock real peers out.
constexpr std::size_t max_strangers = 64;

}  // namespace

class PeerLinks::Link : public Connection {
 public:
  Link(PeerLinks& links, LinkId id, std::optional<std::string> dialled_address)
      : Connection(links.loop_),
        links_(links),
        id_(id),
        dialled_address_(std::move(dialled_address)),
        greeting_{.secured = links.tls_ != nullptr},
        known_to_node_(is_dialler()) {
    set_deadline(loop().options().handshake_timeout, "it did not answer in time");
  }

  void dial(const std::string& peer_address) {
    if (loop().config().peer_address.empty()) return close("this node has a password and no cluster secret");
    try {
      const Address target = Address::parse(peer_address);
      dialling_ = links_.reactor_.dial(target.host, target.port.value_or(0),
                                       [this](std::unique_ptr<Socket> socket, const std::string& error) {
                                         if (!socket) return close(error);
                                         if (is_open()) Loop::attach(*this, std::move(socket));
                                       });
    } catch (const std::invalid_argument& error) {
      close(error.what());
    }
  }

  void send_frame(std::string_view frame) {
    if (stage_ != Stage::Frames) return;
    send(frame_header(frame.size()));
    send(frame);
  }

  void hang_up() {
    known_to_node_ = false;
    is_explained_ = true;
    finish();
  }

 private:
  enum class Stage { Greeting, Handshake, Frames };

  [[nodiscard]] bool is_dialler() const { return dialled_address_.has_value(); }

  void opened() override {
    if (is_dialler()) send(greeting_.bytes());
  }

  std::size_t consume(std::string_view input) override {
    std::string_view rest = input;
    try {
      if (stage_ == Stage::Greeting) read_greeting(rest);
    } catch (const Malformed& error) {
      refuse(error.what());
    }
    if (stage_ == Stage::Handshake && !is_handshaking()) {
      stage_ = Stage::Frames;
      known_to_node_ = true;
      if (!links_.relay_.link_opened(id_)) loop().node().link_opened(id_);
    }
    if (stage_ == Stage::Frames) read_frames(rest);
    return input.size() - rest.size();
  }

  void read_greeting(std::string_view& rest) {
    const std::optional<Greeting> theirs = Greeting::parse(rest);
    if (!theirs) return;
    rest.remove_prefix(Greeting::size);
    // It is answered even if it will be refused, so that both sides can log why.
    if (!is_dialler()) send(greeting_.bytes());
    if (const std::string objection = greeting_.objection_to(*theirs); !objection.empty()) return refuse(objection);
    if (greeting_.secured) {
      // These bytes would pass for ones that had come through TLS.
      if (!rest.empty()) return refuse("it sent data before the TLS handshake");
      start_tls(links_.tls_->session(is_dialler() ? TlsSession::Role::Client : TlsSession::Role::Server));
    }
    stage_ = Stage::Handshake;
  }

  void read_frames(std::string_view& rest) {
    while (is_open()) {
      const std::optional<std::string_view> frame = next_frame(rest);
      if (!frame) break;
      clear_deadline();
      links_.strangers_.erase(id_);
      if (!links_.relay_.receive(id_, *this, *frame)) loop().node().receive(id_, *frame);
    }
    if (is_open() && rest.size() > unfinished_bytes_) loop().node().link_progressed(id_);
    unfinished_bytes_ = rest.size();
  }

  std::optional<std::string_view> next_frame(std::string_view& rest) {
    try {
      return reader_.next(rest);
    } catch (const Malformed& error) {
      refuse(error.what());
      return std::nullopt;
    }
  }

  void refuse(std::string_view why) {
    explain(LogLevel::Warning, why);
    // Nothing is owed to one that has not greeted, and waiting for it to leave would hold a descriptor.
    if (backlog() == 0) return close(why);
    finish(why);
  }

  void explain(LogLevel level, std::string_view why) {
    if (std::exchange(is_explained_, true)) return;
    const std::string other = dialled_address_.value_or(address().substr(0, address().rfind(':')));
    const std::string message = fmt::format("no peer link {} {}: {}", is_dialler() ? "to" : "from", other, why);
    log_seldom(level, message, message);
  }

  void closed(std::string_view why) override {
    if (stage_ == Stage::Handshake && why.starts_with("TLS")) {
      explain(LogLevel::Warning, fmt::format("its cluster secret is not this node's ({})", why));
    }
    explain(is_dialler() && !reader_.has_read_any() ? LogLevel::Info : LogLevel::Debug, why);
    dialling_.reset();
    links_.links_.erase(id_);
    links_.strangers_.erase(id_);
    links_.relay_.link_closed(id_, why);
    if (known_to_node_) loop().node().link_closed(id_);
  }

  PeerLinks& links_;
  LinkId id_;
  std::optional<std::string> dialled_address_;
  Greeting greeting_;
  /// The node awaits a call of link_closed.
  bool known_to_node_;
  bool is_explained_ = false;
  Stage stage_ = Stage::Greeting;
  std::shared_ptr<void> dialling_;
  FrameReader reader_;
  std::size_t unfinished_bytes_ = 0;
};

PeerLinks::Link& PeerLinks::add(const std::optional<std::string>& dialled_address) {
  const auto link = std::make_shared<Link>(*this, ++last_id_, dialled_address);
  loop_.add(link);
  links_.emplace(last_id_, link.get());
  return *link;
}

PeerLinks::Link* PeerLinks::find(LinkId link) const {
  const auto found = links_.find(link);
  return found == links_.end() ? nullptr : found->second;
}

void PeerLinks::accept(std::unique_ptr<Socket> socket) {
  if (strangers_.size() == max_strangers) {
    find(strangers_.extract(strangers_.begin()).value())->close("too many connections have not greeted");
  }
  Loop::attach(add(std::nullopt), std::move(socket));
  strangers_.insert(last_id_);
}

LinkId PeerLinks::dial(const std::string& peer_address) {
  add(peer_address).dial(peer_address);
  return last_id_;
}

void PeerLinks::send(LinkId link, std::string_view frame) {
  if (Link* found = find(link)) found->send_frame(frame);
}

std::size_t PeerLinks::backlog(LinkId link) const {
  const Link* found = find(link);
  return found == nullptr ? 0 : found->backlog();
}

void PeerLinks::hang_up(LinkId link) {
  if (Link* found = find(link)) found->hang_up();
}

}  // namespace tally
