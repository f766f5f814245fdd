#pragma once

#include "app/http/message.hpp"
#include "runtime/memory/shared_array.hpp"

#include <functional>
#include <variant>

namespace volley {

/// Hears, on the HTTP thread, what becomes of a streamed response.
class delivery_observer {
public:
  virtual ~delivery_observer() = default;

  /// The oldest piece not yet reported has been handed to the system.
  virtual void on_piece_sent() = 0;
  /// The connection closed before the response was complete.
  virtual void on_disconnect() = 0;
};

/// Answers one request, with `reply`, or with `begin`, any number of `write`s and `finish`. Any thread may
/// call it. No call waits, and none has an effect once the connection has closed.
///
/// A large request counts against its limit for as long as its responder lives, so whoever keeps a part of
/// the request keeps this too.
class http_responder {
public:
  virtual ~http_responder() = default;

  /// After `begin`, it takes the stream's place if nothing was sent yet, and else breaks the connection off.
  virtual void reply(http_response whole) = 0;

  /// The status is held back until there is a piece to send, or the stream ends.
  virtual void begin(http_response head_and_opening) = 0;
  /// The caller bounds what is queued by waiting for `on_piece_sent`.
  virtual void write(shared_array<char> piece) = 0;
  virtual void finish(std::string closing) = 0;

  /// Says that the request is parsed and planned, so that the next large one may be. Answering says so too.
  virtual void end_parsing() = 0;

  /// Only the handler may call this one, before it returns.
  virtual void report_to(std::weak_ptr<delivery_observer> observer) = 0;

  /// Whom it answers.
  virtual const http_user& user() const = 0;
};

/// Takes a request's body as it arrives. It is called off the HTTP thread, one call at a time.
class body_sink {
public:
  virtual ~body_sink() = default;

  virtual void append(std::string_view bytes) = 0;
  virtual http_response finish() = 0;
};

/// A handler may throw a `query_error`. Each kind runs in its own way:
/// off the HTTP thread, so it may wait;
using plain_handler = std::function<http_response(const http_request&)>;
/// on the HTTP thread, so it must not;
using streaming_handler = std::function<void(const http_request&, const std::shared_ptr<http_responder>&)>;
/// on the HTTP thread, before the body has come.
using upload_handler = std::function<std::unique_ptr<body_sink>(const http_request&)>;

using route_handler = std::variant<plain_handler, streaming_handler, upload_handler>;

enum class body_use : uint8_t {
  parsed, ///< Into objects far larger than its text, so large ones take turns.
  rows,   ///< It becomes columns, within the queries' budget.
};

struct route {
  std::string method;
  std::string pattern;
  access_role least_role; ///< The server refuses anybody below it before the handler or the body is reached.
  route_handler handler;
  body_use body = body_use::parsed;
  std::vector<std::string> segments; ///< Of the pattern.
};

/// The table of routes. Of several that match, the first wins.
class router {
public:
  /// In a pattern, a segment such as `{id}` matches any one segment.
  void add(std::string method, std::string_view pattern, access_role least_role, route_handler handler,
           body_use body = body_use::parsed);

  /// Finds the request's route and fills in its parameters, or else gives the refusal to send.
  std::variant<const route*, http_response> match(http_request& request) const;

  const std::vector<route>& all() const { return routes_; }

private:
  std::vector<route> routes_;
};

} // namespace volley
