#pragma once

#include "actors/engine.hpp"
#include "app/http/router.hpp"

namespace volley {

/// What an API puts around the pieces of a result. Its calls come one at a time.
class result_body {
public:
  virtual ~result_body() = default;

  /// The head of the response, with what goes before the rows.
  virtual http_response open(const query_start& start) = 0;
  /// The part of the next piece that belongs in the body.
  virtual shared_array<char> trim(const shared_array<char>& piece) = 0;
  virtual std::string closing() const = 0;
  /// Either a whole response, which breaks the connection off if it comes too late, or the end of the body.
  virtual std::variant<http_response, std::string> failure(const query_error& error) const = 0;
};

/// Runs a query into a response: the pieces flow one way, and credit and cancellation the other. Only a
/// `streaming_handler` may call it. `api` labels the query in the metrics.
void stream_result(engine& node, std::string api, sql_request request, std::unique_ptr<result_body> body,
                   const std::shared_ptr<http_responder>& responder);

} // namespace volley
