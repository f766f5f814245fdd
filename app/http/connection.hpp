#pragma once

#include "app/access/logins.hpp"
#include "app/http/large_bodies.hpp"
#include "app/http/server.hpp"
#include "app/http/tls.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include <unordered_set>

/// What the server's listener and its connections know of each other. Nothing else should include this, as
/// Asio is slow to compile.
namespace volley::serving {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// Naming the executor spares the compiler, and each operation, Asio's type-erased one.
using executor = asio::io_context::executor_type;
using tcp_socket = asio::basic_stream_socket<tcp, executor>;
using timer = asio::basic_waitable_timer<std::chrono::steady_clock,
                                         asio::wait_traits<std::chrono::steady_clock>, executor>;
using task = std::function<void()>;

class open_connection {
public:
  virtual ~open_connection() = default;

  virtual void close() = 0;
  virtual void close_once_answered() = 0;
};

/// What the connections share.
struct server_state {
  static constexpr size_t helper_threads = 4;

  listen_options options;
  const router* routes = nullptr;
  std::optional<logins> users;
  std::optional<tls_context> tls;
  bool is_closing = false;
  large_bodies bodies; ///< It outlives the work that is queued below.
  asio::io_context io{1};
  asio::thread_pool helpers{helper_threads};
  asio::thread_pool password_checker{1}; ///< However many wrong passwords come, they take one processor.
  std::unordered_set<std::shared_ptr<open_connection>> connections;

  void on_http_thread(task work) { asio::post(io, std::move(work)); }
  void on_helper_thread(task work) { asio::post(helpers, std::move(work)); }
};

/// Starts to serve a client, who reached the server at `own_address`.
void serve_connection(server_state& server, tcp_socket socket, std::string own_address);

} // namespace volley::serving
