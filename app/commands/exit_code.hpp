#pragma once

#include "runtime/base/error.hpp"

namespace volley {

enum class exit_code : uint8_t {
  success = 0,
  failure = 1, ///< A statement, a load or the server's start failed.
  usage = 2,
  unreachable = 3,     ///< No server answers at the URL, or it went away.
  interrupted = 130,   ///< As shells report SIGINT.
  output_closed = 141, ///< As shells report SIGPIPE.
};

inline exit_code exit_code_for(const query_error& error) {
  if (error.category() == error_category::canceled)
    return exit_code::interrupted;
  return error.category() == error_category::service_unavailable ? exit_code::unreachable
                                                                 : exit_code::failure;
}

} // namespace volley
