#pragma once

#include "app/http/router.hpp"

#include <chrono>
#include <cstdint>

namespace volley {

namespace serving {
class listener;
}

struct http_limits {
  uint64_t body_bytes = uint64_t{16} << 20U;
  uint64_t upload_bytes = uint64_t{1} << 40U;
  uint32_t connections = 4096;
  /// How long a client may send nothing that is awaited, or take nothing that is offered.
  std::chrono::milliseconds idle_time = std::chrono::minutes{10};
};

struct listen_options {
  std::string address = "127.0.0.1";
  uint16_t port = 8888; ///< 0 for any that is free.
  /// Beyond loopback, both of these are needed, or else a trusted proxy.
  std::string users_file;
  std::string tls_folder;
  /// If there are any, no other address beyond loopback may connect.
  std::vector<std::string> trusted_proxies;
  std::vector<std::string> public_hosts; ///< See `check_origin`.
  http_limits limits;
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
  /// under way are sent to their end. `memory_bytes` is the process's, of which large requests get a part.
  void run(const router& routes, uint64_t memory_bytes, std::function<bool()> drain);

private:
  std::unique_ptr<serving::listener> listener_;
};

} // namespace volley
