#include "app/http/server.hpp"

#include "app/http/connection.hpp"
#include "runtime/base/error.hpp"

#include <boost/asio/basic_signal_set.hpp>

#include <algorithm>

namespace volley {
namespace serving {
namespace {

constexpr std::chrono::milliseconds accept_pause{100};
/// Connections past the limit that are told why. Any more are just closed.
constexpr size_t most_being_refused = 256;

/// An IPv4 client of an IPv6 socket has a mapped address, which is spelled as IPv4 here.
asio::ip::address plain(const asio::ip::address& address) {
  if (address.is_v6() && address.to_v6().is_v4_mapped())
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
  return address;
}

asio::ip::address parse_address(const std::string& text) {
  error_code error;
  const asio::ip::address address = asio::ip::make_address(text == "localhost" ? "127.0.0.1" : text, error);
  if (error)
    throw query_error{error_category::invalid_input, "[{}] is not an IP address.", text};
  return plain(address);
}

} // namespace

class listener {
public:
  explicit listener(const listen_options& options) : state_{.options = options} {
    for (const std::string& proxy : options.trusted_proxies)
      proxies_.push_back(parse_address(proxy));
    const tcp::endpoint endpoint{parse_address(options.address), options.port};
    if (!options.users_file.empty())
      state_.users.emplace(options.users_file);
    if (!options.tls_folder.empty())
      state_.tls = tls_context::for_server(options.tls_folder);
    if (!endpoint.address().is_loopback() && proxies_.empty() && !(state_.users && state_.tls))
      throw query_error{
          error_category::forbidden,
          "Listening on [{}] needs logins and TLS, or every table would be open to the network.",
          options.address}
          .hint("Give both --users and --tls, or name a proxy that provides them with --trusted-proxy.");
    try {
      acceptor_ = {state_.io.get_executor(), endpoint};
    } catch (const boost::system::system_error& error) {
      throw query_error{error_category::runtime_failure, "Cannot listen on [{}], port {}: {}.",
                        options.address, options.port, error.code().message()}
          .hint("Choose another with --port or --listen.");
    }
  }

  std::string url() const {
    const tcp::endpoint endpoint = acceptor_.local_endpoint();
    const std::string host = endpoint.address().to_string();
    return fmt::format("{}://{}:{}", state_.tls ? "https" : "http",
                       endpoint.address().is_v6() ? "[" + host + "]" : host, endpoint.port());
  }

  uint16_t port() const { return acceptor_.local_endpoint().port(); }

  void run(const router& routes, uint64_t memory_bytes, std::function<bool()> drain) {
    state_.routes = &routes;
    state_.bodies.fit_to(memory_bytes, state_.options.limits.body_bytes);
    signals_.async_wait([&](error_code, int signal) {
      signals_.clear(); // A second signal ends the process at once.
      if (signal != SIGTERM)
        return stop(false);
      state_.on_helper_thread(
          [&] { state_.on_http_thread([this, is_drained = drain()] { stop(is_drained); }); });
    });
    accept();
    state_.io.run();
    state_.helpers.join();
    state_.password_checker.join();
  }

private:
  void accept() {
    acceptor_.async_accept([this](error_code error, tcp_socket socket) {
      if (!acceptor_.is_open())
        return;
      if (!error) {
        admit(std::move(socket));
        return accept();
      }
      pause_.expires_after(accept_pause); // Most likely the process is out of descriptors.
      pause_.async_wait([this](error_code) { accept(); });
    });
  }

  void admit(tcp_socket socket) {
    error_code error;
    const asio::ip::address peer = plain(socket.remote_endpoint(error).address());
    const bool is_welcome = peer.is_loopback() || proxies_.empty() ||
                            std::find(proxies_.begin(), proxies_.end(), peer) != proxies_.end();
    if (error || !is_welcome ||
        state_.connections.size() >= state_.options.limits.connections + most_being_refused)
      return;
    std::string own_address = plain(socket.local_endpoint(error).address()).to_string();
    socket.set_option(tcp::no_delay{true}, error);
    socket.non_blocking(true, error);
    serve_connection(state_, std::move(socket), std::move(own_address));
  }

  void stop(bool finishes_responses) {
    state_.is_closing = true;
    acceptor_.close();
    pause_.cancel();
    for (const auto& client : std::unordered_set{state_.connections}) {
      if (finishes_responses)
        client->close_once_answered();
      else
        client->close();
    }
  }

  server_state state_;
  std::vector<asio::ip::address> proxies_;
  asio::basic_socket_acceptor<tcp, executor> acceptor_{state_.io.get_executor()};
  asio::basic_signal_set<executor> signals_{state_.io.get_executor(), SIGINT, SIGTERM};
  timer pause_{state_.io.get_executor()};
};

} // namespace serving

http_server::http_server(const listen_options& options)
    : listener_{std::make_unique<serving::listener>(options)} {}

http_server::~http_server() = default;

std::string http_server::url() const {
  return listener_->url();
}

uint16_t http_server::port() const {
  return listener_->port();
}

void http_server::run(const router& routes, uint64_t memory_bytes, std::function<bool()> drain) {
  listener_->run(routes, memory_bytes, std::move(drain));
}

} // namespace volley
