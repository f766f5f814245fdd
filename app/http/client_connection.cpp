#include "app/http/client_connection.hpp"

#include "app/access/logins.hpp"
#include "app/http/outgoing_response.hpp"
#include "runtime/base/error.hpp"

#include <array>
#include <cstring>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

namespace volley {

client_connection::client_connection(std::string_view url) : server_{checked_server_address(url)} {
  if (server_.scheme == "https")
    tls_context_ = tls_context::for_client();
  else if (!server_.user.empty() && !server_.is_loopback())
    throw query_error{error_category::invalid_input,
                      "The password would cross the network to [{}] as plain text.", server_.host}
        .hint("Use https://.");
}

void client_connection::close() {
  if (socket_ >= 0)
    ::close(std::exchange(socket_, -1));
  input_.clear();
  tls_.reset();
}

void client_connection::connect(const wait_observer& on_wait) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const char* usual_port = tls_context_ ? "443" : "80";
  const char* port = server_.port.empty() ? usual_port : server_.port.c_str();
  if (const int failure = getaddrinfo(server_.host.c_str(), port, &wanted, &found); failure != 0)
    throw query_error{error_category::service_unavailable, "Cannot find the host [{}]: {}.", server_.host,
                      gai_strerror(failure)};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses{found, freeaddrinfo};

  int failure = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    close();
    socket_ = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    failure = socket_ >= 0 && ::connect(socket_, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (socklen_t size = sizeof failure; failure == EINPROGRESS) {
      wait_for(POLLOUT, on_wait);
      getsockopt(socket_, SOL_SOCKET, SO_ERROR, &failure, &size);
    }
    if (const int enabled = 1; failure == 0) {
      setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
      if (tls_context_)
        shake_hands(on_wait);
      return;
    }
  }
  close();
  throw query_error{error_category::service_unavailable, "Cannot connect to [{}]: {}.", server_.authority,
                    std::strerror(failure)}
      .hint("Is `volley serve` running there?");
}

void client_connection::shake_hands(const wait_observer& on_wait) {
  tls_ = tls_context_->connect(server_.host);
  while (write(tls_->take_output(), on_wait) && !tls_->is_established())
    if (!read(on_wait))
      throw query_error{error_category::service_unavailable, "[{}] hung up before TLS was set up.",
                        server_.authority};
}

bool client_connection::is_reusable() const {
  pollfd closed_by_server{.fd = socket_, .events = POLLIN};
  return socket_ >= 0 && response_ && response_->is_complete() && response_->head.keep_alive &&
         poll(&closed_by_server, 1, 0) == 0;
}

short client_connection::wait_for(short events, const wait_observer& on_wait) const {
  pollfd watched{.fd = socket_, .events = events};
  while (poll(&watched, 1, static_cast<int>(wait_interval.count())) <= 0)
    if (on_wait)
      on_wait();
  return watched.revents;
}

http_response client_connection::exchange(const http_request& request, const wait_observer& on_wait) {
  send(request, 0, on_wait);
  return read_response(on_wait);
}

void client_connection::send(const http_request& request, uint64_t further_body_bytes,
                             const wait_observer& on_wait) {
  const bool is_open = is_reusable();
  response_ = message_parser::for_response();
  if (!is_open)
    connect(on_wait);
  http_headers headers = request.headers;
  if (header_value(headers, "Host").empty())
    headers.push_back({"Host", server_.authority});
  if (!server_.user.empty())
    headers.push_back({"Authorization", credentials{server_.user, server_.password}.header()});
  headers.push_back({"Content-Length", std::to_string(request.body.size() + further_body_bytes)});
  send_bytes(fmt::format("{} {}{} HTTP/1.1\r\n{}\r\n{}", request.method, server_.path, request.target,
                         header_lines(headers), request.body),
             on_wait);
}

bool client_connection::send_bytes(std::string_view bytes, const wait_observer& on_wait) {
  if (!tls_)
    return write(bytes, on_wait);
  tls_->send(bytes);
  return write(tls_->take_output(), on_wait);
}

bool client_connection::write(std::string_view bytes, const wait_observer& on_wait) {
  while (!bytes.empty()) {
    if (wait_for(POLLIN | POLLOUT, on_wait) != POLLOUT) {
      if (!read(on_wait) || !input_.empty())
        return false;
      continue; // TLS has messages of its own, which are no answer.
    }
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR)
      return false;
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

bool client_connection::read(const wait_observer& on_wait) {
  wait_for(POLLIN, on_wait);
  std::array<char, size_t{128} << 10U> bytes;
  const ssize_t size = recv(socket_, bytes.data(), bytes.size(), 0);
  if (size <= 0)
    return size < 0 && (errno == EAGAIN || errno == EINTR);
  if (tls_)
    tls_->receive({bytes.data(), static_cast<size_t>(size)}, input_);
  else
    input_.append(bytes.data(), size);
  return true;
}

void client_connection::receive(const wait_observer& on_wait) {
  const size_t unparsed = input_.size();
  response_->parse(input_); // It may have come while the request was being sent.
  if (input_.size() < unparsed)
    return;
  if (read(on_wait))
    return response_->parse(input_);
  close();
  response_->end_of_input();
}

const message_head& client_connection::read_head(const wait_observer& on_wait) {
  while (!response_->has_head())
    receive(on_wait);
  return response_->head;
}

std::string client_connection::read_body(const wait_observer& on_wait) {
  while (response_->body.empty() && !response_->is_complete())
    receive(on_wait);
  return std::exchange(response_->body, {});
}

http_response client_connection::read_response(const wait_observer& on_wait) {
  while (!response_->is_complete())
    receive(on_wait);
  return {response_->head.status, response_->head.headers, std::exchange(response_->body, {})};
}

} // namespace volley
