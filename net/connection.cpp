#include "net/connection.hpp"

#include <cstring>

#include "net/log.hpp"
#include "net/loop.hpp"
#include "net/tls.hpp"

namespace tally {
namespace {

/// How long a connection that is ending may go without a write.
constexpr Millis farewell_limit = 5000;
/// An emptied buffer up to this size is kept until the next sweep.
constexpr std::size_t kept_buffer_bytes = mebibyte;

/// Moves what is left to the front only when that is the smaller part, so each byte moves about once.
void drop_front(Bytes& buffer, std::size_t& done) {
  const std::size_t left = buffer.size() - done;
  if (left > done) return;
  if (left == 0) {
    buffer.reset(kept_buffer_bytes);
  } else if (done <= kept_buffer_bytes) {
    std::memcpy(buffer.data(), buffer.data() + done, left);
    buffer.truncate(left);
  } else {
    Bytes smaller;
    smaller.raw(buffer.view().substr(done));
    buffer = std::move(smaller);
  }
  done = 0;
}

}  // namespace

Connection::Connection(Loop& loop) : loop_(loop) {}

Connection::~Connection() = default;

void Connection::attach(std::unique_ptr<Socket> socket) {
  socket_ = std::move(socket);
  address_ = socket_->address();
  attached_at_ = loop_.now();
  schedule();
  opened();
}

void Connection::wake() {
  woken_ = true;
  schedule();
}

void Connection::schedule() {
  if (!std::exchange(scheduled_, true)) loop_.due_.push_back(this);
}

void Connection::close(std::string_view why) {
  if (is_open()) close_reason_ = why;
  state_ = State::Closed;
  schedule();
}

void Connection::finish(std::string_view why) {
  if (!is_open()) return;
  if (!socket_) return close(why);
  if (tls_) tls_->end(output_);
  close_reason_ = why;
  state_ = State::Finishing;
  farewell_deadline_ = loop_.now() + farewell_limit;
  schedule();
}

void Connection::set_deadline(Millis delay, const char* why) {
  deadline_ = loop_.now() + delay;
  deadline_reason_ = why;
}

void Connection::start_tls(std::unique_ptr<TlsSession> tls) {
  tls_ = std::move(tls);
  tls_->begin(output_);
}

bool Connection::is_handshaking() const { return tls_ && !tls_->is_established(); }

void Connection::send(std::string_view bytes) {
  if (!is_open() || bytes.empty()) return;
  schedule();
  if (!tls_) return output_.raw(bytes);
  try {
    tls_->encrypt(bytes, output_);
  } catch (const TlsError& error) {
    close(error.what());
  }
}

void Connection::send(Bytes& bytes) {
  if (is_open() && !tls_ && output_.empty() && !bytes.empty()) {
    std::swap(output_, bytes);
    schedule();
  }
  send(bytes.view());
  bytes.reset(kept_buffer_bytes);
}

void Connection::readable() {
  awaiting_input_ = false;
  if (state_ == State::Closed) return;
  schedule();
  if (!loop_.first_read_) loop_.first_read_ = std::chrono::steady_clock::now();
  const Socket::Transfer transfer = socket_->read(loop_.scratch_);
  if (!transfer.error.empty()) return close(transfer.error);
  if (transfer.ended) return end_input();
  if (is_open() && transfer.bytes > 0) take({loop_.scratch_.data(), transfer.bytes});
}

void Connection::writable() {
  awaiting_room_ = false;
  schedule();
}

void Connection::end_input() {
  input_ended_ = true;
  farewell_deadline_ = loop_.now() + farewell_limit;
}

void Connection::take(std::string_view arrived) {
  if (tls_) return decrypt(arrived);
  // Usually whole requests arrive, and run straight from where they were read.
  if (input_.empty()) return keep(arrived.substr(consume(arrived)));
  keep(arrived);
  if (is_open()) offer_input();
}

void Connection::keep(std::string_view unused) {
  try {
    input_.raw(unused);
  } catch (const std::bad_alloc&) {
    close_for_lack_of_memory();
  }
}

void Connection::close_for_lack_of_memory() {
  input_.reset(0);
  used_ = 0;
  log_seldom(LogLevel::Warning, "memory", "dropping the connection with " + address_ + ": no memory for its input");
  close("out of memory");
}

void Connection::decrypt(std::string_view arrived) {
  try {
    if (!tls_->decrypt(arrived, input_, output_)) end_input();
  } catch (const TlsError& error) {
    return finish(error.what());
  } catch (const std::bad_alloc&) {
    return close_for_lack_of_memory();
  }
  offer_input();
}

void Connection::offer_input() {
  used_ += consume(input_.view().substr(used_));
  drop_front(input_, used_);
}

void Connection::deliver() {
  if (is_open()) flush();
  if (state_ != State::Closed && backlog() > 0 && !awaiting_room_) write_output();
}

void Connection::write_output() {
  const Socket::Transfer transfer = socket_->write(output_.view().substr(sent_));
  if (!transfer.error.empty()) return close(transfer.error);
  sent_ += transfer.bytes;
  drop_front(output_, sent_);
  if (transfer.bytes > 0 && !input_.empty()) woken_ = true;
  if (transfer.bytes > 0 && farewell_deadline_ != 0) farewell_deadline_ = loop_.now() + farewell_limit;
  if (backlog() == 0) return;
  awaiting_room_ = true;
  socket_->await_writable(shared_from_this());
}

bool Connection::resume() {
  if (is_open() && input_ended_ && !woken_ && !is_busy()) finish("closed by the other side");
  if (!is_open() && !std::exchange(told_closed_, true)) {
    closed(close_reason_);
    input_.reset(0);
    used_ = 0;
  }
  // Closing with unread input would reset the connection, and the other side could lose the last reply.
  if (state_ == State::Finishing && backlog() == 0) {
    socket_->end_output();
    state_ = State::Lingering;
  }
  if (state_ == State::Closed || (state_ == State::Lingering && input_ended_)) {
    state_ = State::Closed;
    socket_.reset();
    return false;
  }

  scheduled_ = false;
  if (backlog() > 0 && !awaiting_room_) schedule();
  if (std::exchange(woken_, false) && is_open()) {
    schedule();
    offer_input();
  }
  if (socket_ && !awaiting_input_ && !input_ended_ && !(paused_ && is_open())) {
    awaiting_input_ = true;
    socket_->await_readable(shared_from_this());
  }
  return true;
}

void Connection::sweep() {
  const Millis now = loop_.now();
  if (farewell_deadline_ != 0 && now > farewell_deadline_) return close("closed by the other side");
  if (!is_open()) return;
  if (deadline_reason_ != nullptr && now > deadline_) return close(deadline_reason_);
  if (is_handshaking() && now > attached_at_ + loop_.options().handshake_timeout) {
    return close("the TLS handshake took too long");
  }
  if (input_.empty()) input_.reset(0);
  if (output_.empty()) output_.reset(0);
  tick();
}

}  // namespace tally
