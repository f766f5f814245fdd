#pragma once

#include "app/http/message.hpp"
#include "runtime/memory/shared_array.hpp"

#include <deque>
#include <optional>

namespace volley {

/// What a request allows its response to be.
struct response_framing {
  bool chunks_allowed = true; ///< False for HTTP/1.0, where a stream ends with the connection.
  bool keep_alive = false;
  bool head_only = false;
};

/// The bytes of one gathering write. The pieces are the engine's own, never copied.
struct outgoing_bytes {
  std::string before;
  std::vector<shared_array<char>> pieces;
  std::string after;
};

/// Queues one response, whole or streamed, and frames it for the wire.
class outgoing_response {
public:
  explicit outgoing_response(response_framing framing = {}) : framing_{framing} {}

  /// Drops a stream that was begun. Only until `has_started`.
  void reply(http_response whole);
  void begin(http_response head_and_opening);
  void write(shared_array<char> piece);
  void finish(std::string closing);

  /// Whether any of it was taken for sending.
  bool has_started() const { return has_started_; }
  /// Whether all of it was.
  bool is_done() const { return is_done_; }
  /// A stream without chunks ends with its connection. So does one that HEAD cut short, to stop its source.
  bool keeps_connection() const {
    return framing_.keep_alive && (!is_stream_ || (framing_.chunks_allowed && !framing_.head_only));
  }

  bool has_bytes() const { return !is_done_ && (!pieces_.empty() || closing_); }
  /// Whether the rest of a small result may be moments away, so that one write could carry it all.
  bool is_worth_holding() const;

  /// Only if it `has_bytes`.
  outgoing_bytes take();

private:
  std::string take_head();

  response_framing framing_;
  http_response head_; ///< Its body is what goes before the pieces.
  std::deque<shared_array<char>> pieces_;
  size_t queued_bytes_ = 0;
  std::optional<std::string> closing_; ///< Set once nothing more will come.
  bool is_stream_ = false;
  bool has_started_ = false;
  bool is_done_ = false;
};

/// The lines of `headers`. A control character in a value becomes a space, so no value can add a line.
std::string header_lines(const http_headers& headers);

} // namespace volley
