#pragma once

#include "app/http/message.hpp"
#include "runtime/base/error.hpp"
#include "runtime/json/json.hpp"

/// Errors as Druid's clients expect them.
namespace volley {

unsigned http_status_of(error_category category);

/// Druid's `errorMessage`: the fault's name if it has one, then the message, the place and the hint.
std::string error_message(const query_error& error);

json error_body(const query_error& error);
http_response error_response(const query_error& error);
/// For the statuses that no category has, such as 413.
http_response error_response(const query_error& error, unsigned status);

/// The error that `error_body` made this of. Any other JSON or text becomes the message.
query_error error_from_body(std::string_view body);

/// The JSON of a successful response. Any other is thrown as its error.
json answer_of(const http_response& response);

} // namespace volley
