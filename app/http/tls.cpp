#include "app/http/tls.hpp"

#include "runtime/base/error.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <cstring>

namespace volley {
namespace {

[[noreturn]] void throw_tls_error(std::string_view action) {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  const char* reason =
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  throw query_error{error_category::runtime_failure, "Cannot {}: {}.", action,
                    reason != nullptr ? reason : "TLS failed"};
}

/// OpenSSL would otherwise ask for a key's passphrase on the terminal.
int give_no_passphrase(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*data*/) {
  return 0;
}

} // namespace

tls_session::tls_session(ssl_ctx_st* context) : ssl_{SSL_new(context), SSL_free} {
  if (!ssl_)
    throw_tls_error("start TLS");
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
}

void tls_session::receive(std::string_view bytes, std::string& plain) {
  if ((SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0) // OpenSSL would let them pile up unread.
    throw query_error{error_category::runtime_failure, "The other side sent bytes after it had ended TLS."};
  ERR_clear_error();
  size_t size = 0;
  BIO_write_ex(SSL_get_rbio(ssl_.get()), bytes.data(), bytes.size(), &size);
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  while (SSL_read_ex(ssl_.get(), record.data(), record.size(), &size) == 1)
    plain.append(record.data(), size);
  if (const int state = SSL_get_error(ssl_.get(), 0);
      state == SSL_ERROR_WANT_READ || state == SSL_ERROR_ZERO_RETURN)
    return;
  if (const long verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK)
    throw query_error{error_category::runtime_failure, "The server's certificate is not trusted: {}.",
                      X509_verify_cert_error_string(verdict)}
        .hint("It must name the URL's host. For an authority of your own, set SSL_CERT_FILE to its "
              "certificate.");
  throw_tls_error("talk TLS with the other side");
}

void tls_session::send(std::string_view plain) {
  if (size_t size = 0; !plain.empty() && SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &size) != 1)
    throw_tls_error("encrypt");
}

void tls_session::finish() {
  SSL_shutdown(ssl_.get());
}

std::string tls_session::take_output() {
  BIO* const output = SSL_get_wbio(ssl_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  if (size_t size = 0; !bytes.empty())
    BIO_read_ex(output, bytes.data(), bytes.size(), &size);
  if (bytes.size() > SSL3_RT_MAX_PLAIN_LENGTH) // It never shrinks, and the connection may idle for long.
    SSL_set0_wbio(ssl_.get(), BIO_new(BIO_s_mem()));
  return bytes;
}

bool tls_session::is_established() const {
  return SSL_is_init_finished(ssl_.get()) == 1;
}

tls_context::tls_context() : context_{SSL_CTX_new(TLS_method()), SSL_CTX_free} {
  if (!context_ || SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION) != 1)
    throw_tls_error("start TLS");
  SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context_.get(), SSL_MODE_RELEASE_BUFFERS);
}

tls_context tls_context::for_server(const std::string& folder) {
  tls_context server;
  SSL_CTX* const context = server.context_.get();
  SSL_CTX_set_default_passwd_cb(context, give_no_passphrase);
  const std::string certificate = folder + "/tls.crt";
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1)
    throw_tls_error(fmt::format("use the certificate [{}]", certificate));
  const std::string key = folder + "/tls.key";
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1)
    throw_tls_error(fmt::format("use the key [{}]", key));
  return server;
}

tls_context tls_context::for_client() {
  tls_context client;
  SSL_CTX_set_verify(client.context_.get(), SSL_VERIFY_PEER, nullptr);
  if (SSL_CTX_set_default_verify_paths(client.context_.get()) != 1)
    throw_tls_error("read the trusted certificates");
  return client;
}

tls_session tls_context::accept() const {
  tls_session session{context_.get()};
  SSL_set_accept_state(session.ssl_.get());
  return session;
}

tls_session tls_context::connect(const std::string& host) const {
  tls_session session{context_.get()};
  SSL* const ssl = session.ssl_.get();
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1;
  if (!is_address &&
      (SSL_set1_host(ssl, host.c_str()) != 1 || SSL_set_tlsext_host_name(ssl, host.c_str()) != 1))
    throw_tls_error(fmt::format("ask for the host [{}]", host));
  SSL_connect(ssl); // It leaves the greeting in the output.
  return session;
}

} // namespace volley
