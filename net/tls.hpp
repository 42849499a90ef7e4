// TLS on buffers rather than sockets, so that an encrypted connection also costs one read and one write a turn.
#pragma once

#include <openssl/types.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "crdt/bytes.hpp"

namespace tally {

class TlsError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One connection's TLS. Each call appends to `wire` what must go to the other side, also when it throws TlsError.
class TlsSession {
 public:
  enum class Role { Client, Server };

  TlsSession(SSL_CTX* context, Role role);

  void begin(Bytes& wire);
  /// Returns false once the other side has said that it will send no more.
  bool decrypt(std::string_view arrived, Bytes& plain, Bytes& wire);
  /// Only once established.
  void encrypt(std::string_view plain, Bytes& wire);
  /// Never throws.
  void end(Bytes& wire);
  [[nodiscard]] bool is_established() const { return established_; }

 private:
  bool read_records(Bytes& plain, Bytes& wire);
  void drain(Bytes& wire);

  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  bool established_ = false;
};

/// Outlives its sessions. Both ways to make one throw TlsError.
class TlsContext {
 public:
  /// Serves clients with a certificate chain and its key, from PEM files.
  static std::unique_ptr<TlsContext> with_certificate(const std::string& certificate, const std::string& key);
  /// TLS 1.3 between nodes, in which each side proves that it has the secret.
  static std::unique_ptr<TlsContext> with_secret(std::string_view secret);

  [[nodiscard]] std::unique_ptr<TlsSession> session(TlsSession::Role role) const;

 private:
  TlsContext();
  static unsigned copy_shared_key(SSL* ssl, unsigned char* out, unsigned room);

  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
  std::array<unsigned char, 32> shared_key_{};
};

}  // namespace tally
