#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ssl_st;
struct ssl_ctx_st;

/// TLS 1.2 and later, apart from any socket, so that the server and the clients share it. Every failure is a
/// `query_error`.
namespace volley {

/// One end of one connection. Its owner carries the encrypted bytes both ways.
class tls_session {
public:
  /// Takes bytes from the peer, and adds what they decrypt to to `plain`.
  void receive(std::string_view bytes, std::string& plain);
  /// Only once it `is_established`.
  void send(std::string_view plain);
  /// Tells the peer that nothing more will be sent.
  void finish();

  /// What must now go to the peer. Each of the calls above may add to it.
  std::string take_output();
  bool is_established() const;

private:
  friend class tls_context;

  explicit tls_session(ssl_ctx_st* context);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

class tls_context {
public:
  /// The folder holds `tls.crt`, with any chain after it, and `tls.key`.
  static tls_context for_server(const std::string& folder);
  /// It trusts the system's authorities, or those of `SSL_CERT_FILE`.
  static tls_context for_client();

  tls_session accept() const;
  /// The server's certificate must name `host`.
  tls_session connect(const std::string& host) const;

private:
  tls_context();

  std::shared_ptr<ssl_ctx_st> context_;
};

} // namespace volley
