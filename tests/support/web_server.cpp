#include "tests/support/web_server.hpp"

#include "runtime/base/error.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace volley {
namespace {

std::string text_between(std::string_view text, std::string_view before, std::string_view after) {
  const size_t found = text.find(before);
  if (found == std::string_view::npos)
    return {};
  text.remove_prefix(found + before.size());
  return std::string{text.substr(0, text.find(after))};
}

} // namespace

web_server::web_server(handler answer)
    : answer_{std::move(answer)}, listener_{::socket(AF_INET, SOCK_STREAM, 0)} {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  VOLLEY_ASSERT(::bind(listener_, generic, size) == 0 && ::listen(listener_, SOMAXCONN) == 0 &&
                ::getsockname(listener_, generic, &size) == 0);
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread{[this] {
    for (int connection = 0; (connection = ::accept(listener_, nullptr, nullptr)) >= 0; ::close(connection))
      serve(connection);
  }};
}

web_server::~web_server() {
  ::shutdown(listener_, SHUT_RDWR);
  thread_.join();
  ::close(listener_);
}

/// Answers must be small enough for the socket to take, or a client that pauses holds up the next.
void web_server::serve(int connection) {
  std::string head;
  std::array<char, 1024> received{};
  while (!head.ends_with("\r\n\r\n")) {
    const ssize_t count = ::read(connection, received.data(), received.size());
    if (count <= 0)
      return;
    head.append(received.data(), count);
  }
  ++requests_;
  const std::string answer =
      answer_({text_between(head, " ", " "), text_between(head, "Range: bytes=", "\r")});
  ::send(connection, answer.data(), answer.size(), MSG_NOSIGNAL);
}

std::string web_answer(int status, std::string_view body, std::string_view headers) {
  return fmt::format("HTTP/1.1 {} -\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}", status,
                     body.size(), headers, body);
}

std::string ranged_answer(std::string_view content, const std::string& range, std::string_view version) {
  const std::string tag = fmt::format("ETag: \"{}\"\r\n", version);
  if (range.empty())
    return web_answer(200, content, tag);
  const size_t first = std::stoul(range);
  if (first >= content.size())
    return web_answer(416, "");
  const size_t end =
      range.ends_with('-') ? content.size() : std::stoul(range.substr(range.find('-') + 1)) + 1;
  const std::string_view part = content.substr(first, end - first);
  return web_answer(206, part,
                    fmt::format("{}Content-Range: bytes {}-{}/{}\r\n", tag, first, first + part.size() - 1,
                                content.size()));
}

} // namespace volley
