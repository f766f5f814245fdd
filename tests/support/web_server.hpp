#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

namespace volley {

/// Answers one request at a time on a free port of the loopback address.
class web_server {
public:
  struct request {
    std::string target;
    std::string range; ///< What follows `bytes=`.
  };
  /// Gives the whole answer, head included.
  using handler = std::function<std::string(const request&)>;

  explicit web_server(handler answer);
  web_server(const web_server&) = delete;
  web_server& operator=(const web_server&) = delete;
  ~web_server();

  const std::string& url() const { return url_; }
  size_t requests() const { return requests_; }

private:
  void serve(int connection);

  handler answer_;
  int listener_;
  std::string url_;
  std::atomic<size_t> requests_ = 0;
  std::thread thread_;
};

/// Each of `headers` ends with CRLF.
std::string web_answer(int status, std::string_view body, std::string_view headers = {});

/// The part of `content` that `range` asks for, or all of it.
std::string ranged_answer(std::string_view content, const std::string& range, std::string_view version = "1");

} // namespace volley
