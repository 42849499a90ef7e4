#include "net/server_host.hpp"

#include <openssl/rand.h>

#include <chrono>

#include "net/log.hpp"

namespace tally {

Millis ServerHost::wall_time() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

Millis ServerHost::steady_time() { return steady_millis(); }

std::int64_t ServerHost::steady_micros() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

std::uint64_t ServerHost::random() {
  if (randoms_left_ == 0) {
    if (RAND_bytes(reinterpret_cast<unsigned char*>(randoms_.data()), sizeof randoms_) != 1) {
      throw std::runtime_error("OpenSSL has no source of random numbers");
    }
    randoms_left_ = randoms_.size();
  }
  return randoms_[--randoms_left_];
}

void ServerHost::log(LogLevel level, std::string_view message) { tally::log(level, message); }

}  // namespace tally
