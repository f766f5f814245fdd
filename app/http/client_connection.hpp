#pragma once

#include "app/http/message_parser.hpp"
#include "app/http/tls.hpp"
#include "app/http/url.hpp"

#include <chrono>
#include <functional>

namespace volley {

/// A blocking HTTP client on one connection, which it opens on demand and keeps for the next request. Any
/// failure is a `query_error`.
class client_connection {
public:
  /// Is called whenever the server has kept the client waiting for `wait_interval`. It may throw.
  using wait_observer = std::function<void()>;
  static constexpr std::chrono::milliseconds wait_interval{100};

  /// A login in the URL goes with every request.
  explicit client_connection(std::string_view url);
  client_connection(const client_connection&) = delete;
  client_connection& operator=(const client_connection&) = delete;
  ~client_connection() { close(); }

  /// Sends a request and returns its whole response.
  http_response exchange(const http_request& request, const wait_observer& on_wait = {});

  /// Sends a request, abandoning any response still unread. If `further_body_bytes` is not 0, that many
  /// must follow through `send_bytes`.
  void send(const http_request& request, uint64_t further_body_bytes = 0, const wait_observer& on_wait = {});
  /// Stops early if the server has already answered, and then returns false.
  bool send_bytes(std::string_view bytes, const wait_observer& on_wait = {});

  const message_head& read_head(const wait_observer& on_wait = {});
  /// The next bytes of the body; empty once it is complete.
  std::string read_body(const wait_observer& on_wait = {});
  /// What is left of the response.
  http_response read_response(const wait_observer& on_wait = {});

  void close();

private:
  void connect(const wait_observer& on_wait);
  void shake_hands(const wait_observer& on_wait);
  bool is_reusable() const;
  /// Returns those of `poll`'s events that came.
  short wait_for(short events, const wait_observer& on_wait) const;
  /// Both move bytes over the socket, and return false once there is no point in going on.
  bool write(std::string_view bytes, const wait_observer& on_wait);
  bool read(const wait_observer& on_wait);
  void receive(const wait_observer& on_wait);

  server_address server_;
  std::optional<tls_context> tls_context_;
  std::optional<tls_session> tls_;
  int socket_ = -1;
  std::string input_;
  std::unique_ptr<message_parser> response_;
};

} // namespace volley
