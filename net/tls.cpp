#include "net/tls.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <system_error>

namespace tally {
namespace {

constexpr std::size_t record_bytes = 16'384;

// Changing any of these cuts a node off from earlier releases.
constexpr std::string_view key_identity = "tally";
constexpr std::string_view key_salt = "tally cluster secret";
/// A recorded handshake lets its holder test guesses at the secret, and stretching makes each guess cost more.
constexpr int key_stretching_rounds = 50'000;
/// OpenSSL ties a key from these callbacks to SHA-256, so the suites must use it too.
constexpr const char* peer_cipher_suites = "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256";

[[noreturn]] void throw_tls_error(const std::string& what) {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) throw TlsError(what + ": " + std::generic_category().message(ERR_GET_REASON(code)));
  const char* reason = ERR_reason_error_string(code);
  throw TlsError(what + ": " + (reason != nullptr ? reason : "unknown error"));
}

}  // namespace

TlsSession::TlsSession(SSL_CTX* context, Role role) : ssl_(SSL_new(context), SSL_free) {
  if (!ssl_) throw std::bad_alloc();
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  // No authority is trusted, so this rejects a server that shows a certificate in place of the shared key.
  if (role == Role::Client) SSL_set_verify(ssl_.get(), SSL_VERIFY_PEER, nullptr);
  (role == Role::Client ? SSL_set_connect_state : SSL_set_accept_state)(ssl_.get());
}

void TlsSession::begin(Bytes& wire) {
  SSL_do_handshake(ssl_.get());
  drain(wire);
}

bool TlsSession::decrypt(std::string_view arrived, Bytes& plain, Bytes& wire) {
  // In pieces, because OpenSSL's buffer never shrinks.
  for (std::size_t at = 0; at < arrived.size(); at += record_bytes) {
    const std::string_view piece = arrived.substr(at, record_bytes);
    BIO_write(SSL_get_rbio(ssl_.get()), piece.data(), static_cast<int>(piece.size()));
    if (!read_records(plain, wire)) return false;
  }
  return true;
}

bool TlsSession::read_records(Bytes& plain, Bytes& wire) {
  ERR_clear_error();
  std::size_t count = 0;
  while (SSL_read_ex(ssl_.get(), plain.room(record_bytes), record_bytes, &count) == 1) plain.advance(count);
  const int outcome = SSL_get_error(ssl_.get(), 0);
  drain(wire);
  if (outcome != SSL_ERROR_WANT_READ && outcome != SSL_ERROR_ZERO_RETURN) throw_tls_error("TLS failed");
  established_ = established_ || SSL_is_init_finished(ssl_.get()) == 1;
  return outcome == SSL_ERROR_WANT_READ;
}

void TlsSession::encrypt(std::string_view plain, Bytes& wire) {
  for (std::size_t at = 0; at < plain.size(); at += record_bytes) {
    const std::string_view piece = plain.substr(at, record_bytes);
    if (SSL_write(ssl_.get(), piece.data(), static_cast<int>(piece.size())) <= 0) throw_tls_error("TLS failed");
    drain(wire);
  }
}

void TlsSession::end(Bytes& wire) {
  if (SSL_is_init_finished(ssl_.get()) == 1) SSL_shutdown(ssl_.get());
  drain(wire);
}

void TlsSession::drain(Bytes& wire) {
  BIO* const pending = SSL_get_wbio(ssl_.get());
  const std::size_t size = BIO_ctrl_pending(pending);
  std::size_t count = 0;
  if (size > 0 && BIO_read_ex(pending, wire.room(size), size, &count) == 1) wire.advance(count);
}

TlsContext::TlsContext() : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  if (!context_) throw_tls_error("cannot set up TLS");
  SSL_CTX_set_mode(context_.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context_.get(), SSL_SESS_CACHE_OFF);
}

std::unique_ptr<TlsContext> TlsContext::with_certificate(const std::string& certificate, const std::string& key) {
  std::unique_ptr<TlsContext> made(new TlsContext());
  SSL_CTX* const context = made->context_.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // OpenSSL would otherwise prompt for a key's passphrase, and a service would hang.
  SSL_CTX_set_default_passwd_cb(context,
                                [](char* /*out*/, int /*room*/, int /*writing*/, void* /*data*/) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) {
    throw_tls_error("cannot read a PEM certificate from --tls-cert " + certificate);
  }
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw_tls_error("cannot read the certificate's unencrypted PEM key from --tls-key " + key);
  }
  return made;
}

std::unique_ptr<TlsContext> TlsContext::with_secret(std::string_view secret) {
  std::unique_ptr<TlsContext> made(new TlsContext());
  SSL_CTX* const context = made->context_.get();
  if (PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()),
                        reinterpret_cast<const unsigned char*>(key_salt.data()), key_salt.size(), key_stretching_rounds,
                        EVP_sha256(), static_cast<int>(made->shared_key_.size()), made->shared_key_.data()) != 1 ||
      SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1 ||
      SSL_CTX_set_ciphersuites(context, peer_cipher_suites) != 1) {
    throw_tls_error("cannot set up TLS from the cluster secret");
  }
  SSL_CTX_set_app_data(context, made.get());
  SSL_CTX_set_num_tickets(context, 0);
  // The side that accepts has no certificate, so it cannot finish a handshake without the key.
  SSL_CTX_set_psk_client_callback(context, [](SSL* ssl, const char* /*hint*/, char* identity, unsigned /*size*/,
                                              unsigned char* out, unsigned room) {
    *std::ranges::copy(key_identity, identity).out = '\0';
    return copy_shared_key(ssl, out, room);
  });
  SSL_CTX_set_psk_server_callback(context, [](SSL* ssl, const char* /*identity*/, unsigned char* out, unsigned room) {
    return copy_shared_key(ssl, out, room);
  });
  return made;
}

unsigned TlsContext::copy_shared_key(SSL* ssl, unsigned char* out, unsigned room) {
  const auto& key = static_cast<const TlsContext*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)))->shared_key_;
  if (room < key.size()) return 0;
  std::ranges::copy(key, out);
  return static_cast<unsigned>(key.size());
}

std::unique_ptr<TlsSession> TlsContext::session(TlsSession::Role role) const {
  return std::make_unique<TlsSession>(context_.get(), role);
}

}  // namespace tally
