#pragma once

#include "app/http/router.hpp"

#include <cstdint>

namespace volley {

inline constexpr uint64_t max_body_bytes = uint64_t{16} << 20U;
inline constexpr uint64_t max_upload_bytes = uint64_t{1} << 40U;

struct listen_options {
  std::string address = "127.0.0.1";
  uint16_t port = 8888; ///< 0 for any that is free.
  /// The addresses beyond loopback that may connect. Without any, `address` must be loopback.
  std::vector<std::string> trusted_proxies;
  std::vector<std::string> public_hosts; ///< See `check_origin`.
};

/// HTTP/1.1 on one thread, which parses requests and sends bytes that others have made.
class http_server {
public:
  /// Starts to listen, and to catch SIGINT and SIGTERM. Throws a `query_error` if it cannot.
  explicit http_server(const listen_options& options);
  ~http_server();

  /// Such as `http://127.0.0.1:8888`.
  std::string url() const;
  uint16_t port() const;

  /// Serves on the calling thread until one of the signals comes. When it returns, every connection is closed
  /// and no handler runs; responders stay safe to call for as long as the server exists.
  ///
  /// After SIGTERM it serves on while `drain` runs on another thread. If that returns true, the responses
  /// under way are sent to their end.
  void run(const router& routes, std::function<bool()> drain);

private:
  class listener;
  std::unique_ptr<listener> listener_;
};

} // namespace volley
